---
# Holds the `testbed_*` steps, through which the other roles reach the node agent. `ansible-doc` describes each.
dependencies: []
