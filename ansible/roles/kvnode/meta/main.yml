---
dependencies:
  - role: agent
