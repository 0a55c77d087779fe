"""For ansible-doc. The work is in action_plugins/testbed_unpack.py."""

DOCUMENTATION = """
module: testbed_unpack
short_description: Copy shipped sources to the node
description: >-
  Does nothing if the folder exists, since it is named after its content.
options:
  name:
    description: >-
      Which sources.
    type: str
    required: true
    choices: [kvnode, bindings, diskmodel]
  folder:
    description: >-
      Where they go, from C(testbed_needs).
    type: str
    required: true
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Copy the sources of the bindings
  testbed_unpack:
    name: bindings
    folder: "{{ needs.sources.bindings }}"
"""
