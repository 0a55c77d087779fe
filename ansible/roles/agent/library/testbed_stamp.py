"""For ansible-doc. The work is in action_plugins/testbed_stamp.py."""

DOCUMENTATION = """
module: testbed_stamp
short_description: Note that the host is provisioned
description: >-
  Later commands skip provisioning until a package, a build or a role changes.
options:
  stamp:
    description: >-
      From C(testbed_needs).
    type: dict
    required: true
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Note that the host is provisioned
  testbed_stamp:
    stamp: "{{ needs.stamp }}"
"""
