"""For ansible-doc. The work is in action_plugins/testbed_prefix.py."""

DOCUMENTATION = """
module: testbed_prefix
short_description: Link to an install prefix that the user brings
description: >-
  Uses the prefix where the node has it, and copies the controller's where it does not. Fails if
  a required file, or a library that one of them needs, is missing.
options:
  source:
    description: >-
      The prefix, on the node or on the controller.
    type: str
    required: true
  link:
    description: >-
      The link to make, which templates see as C(prefix).
    type: str
    required: true
  required:
    description: >-
      Globs that the prefix must match.
    type: list
    required: true
    elements: str
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Link to the library's prefix
  testbed_prefix:
    source: "{{ system.prefix_source }}"
    link: "{{ system.prefix }}"
    required: "{{ system.prefix_files }}"
"""
