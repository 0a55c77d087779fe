"""For ansible-doc. The work is in action_plugins/testbed_start.py."""

DOCUMENTATION = """
module: testbed_start
short_description: Start the planned phase, or join it
description: >-
  Hands this host's job to the node agent, which carries out the whole phase by itself. Starting
  a job again changes nothing.
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Start the phase, or join it
  testbed_start:
"""
