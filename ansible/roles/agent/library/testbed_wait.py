"""For ansible-doc. The work is in action_plugins/testbed_wait.py."""

DOCUMENTATION = """
module: testbed_wait
short_description: Wait for the running phase
description: >-
  Only waits, so a late start of this task changes no figure.
options:
  past:
    description: >-
      V(measuring) waits until YCSB has ended, and V(finished) until the system has settled and
      stopped.
    type: str
    required: true
    choices: [measuring, finished]
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Wait until YCSB has finished
  testbed_wait:
    past: measuring
"""
