---
# Holds the `testbed` action, through which the other roles reach the node agent.
dependencies: []
