"""For ansible-doc. The work is in action_plugins/testbed_collect.py."""

DOCUMENTATION = """
module: testbed_collect
short_description: Bring finished phases' files into the results folder
description: >-
  Transfers go on where they were, and are checksummed. Run it once for all hosts.
options:
  judge:
    description: >-
      Fail if a collected phase is invalid.
    type: bool
    default: true
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Bring the files into the results folder
  testbed_collect:
  run_once: true
"""
