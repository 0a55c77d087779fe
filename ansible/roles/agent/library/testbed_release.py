"""For ansible-doc. The work is in action_plugins/testbed_release.py."""

DOCUMENTATION = """
module: testbed_release
short_description: Link to a release build of an engine's library
description: >-
  If the node lacks the release, the controller downloads it from conda-forge, once, and copies
  it there.
options:
  release:
    description: >-
      The exact packages, as C(testbed_needs) gives them.
    type: dict
    required: true
  link:
    description: >-
      The link to make, which templates see as C(prefix).
    type: str
    required: true
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Install the release of the library
  testbed_release:
    release: "{{ system.release }}"
    link: "{{ system.prefix }}"
"""
