"""For ansible-doc. The work is in action_plugins/testbed_needs.py."""

DOCUMENTATION = """
module: testbed_needs
short_description: Find out what this host needs installed
description: >-
  Goes by the inventory's C(testbed_systems), C(testbed_prefixes), C(testbed_build_file) and
  C(testbed_settings), and changes nothing.
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Find out what this host needs
  testbed_needs:
  register: needs
"""

RETURN = """
missing_packages:
  description: The Debian packages to install.
  type: list
systems:
  description: For each system that runs something here, what its role gets as C(system).
  type: list
ycsb_builds:
  description: The folder and Maven profile of each build of the bindings.
  type: list
programs:
  description: The folder for the sources of each program that a condition runs here.
  type: dict
sources:
  description: The folders for the sources of C(kvnode) and of the C(bindings).
  type: dict
stamp:
  description: For C(testbed_stamp), once all this is installed.
  type: dict
"""
