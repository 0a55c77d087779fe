"""For ansible-doc. The work is in action_plugins/testbed_teardown.py."""

DOCUMENTATION = """
module: testbed_teardown
short_description: End what still runs, and remove what is no longer needed
description: >-
  Stops jobs, undoes their changes to the host, and removes collected files and the databases
  that a study has finished with. With the variable C(testbed_results) it keeps to that
  experiment's jobs and databases.
options:
  remove:
    description: >-
      The systems whose databases are to be removed too, as a list or with commas between, or
      V(all).
    type: raw
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Tear down, and remove LMDB's database
  testbed_teardown:
    remove: lmdb
"""
