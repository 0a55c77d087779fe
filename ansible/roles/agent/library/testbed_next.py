"""For ansible-doc. The work is in action_plugins/testbed_next.py."""

DOCUMENTATION = """
module: testbed_next
short_description: Wait until the testbed command wants its next phase carried out
description: >-
  Only phases.yml uses it.
options:
  pipe:
    description: >-
      A named pipe on the controller, to which the command writes a byte for each phase.
    type: str
    required: true
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Wait until the next phase is due
  testbed_next:
    pipe: "{{ phase_pipe }}"
"""
