"""For ansible-doc. The work is in action_plugins/testbed_plan.py."""

DOCUMENTATION = """
module: testbed_plan
short_description: Plan a load or a run of one system
description: >-
  Checks, locks and plans as the command C(testbed) does, and adds the phase to the results
  folder. Reads the variables C(testbed_system), C(testbed_results), C(testbed_workload),
  C(testbed_properties), C(testbed_settings) and C(testbed_memory). Run it once for all hosts.
options:
  kind:
    description: >-
      A run uses the load in the results folder.
    type: str
    required: true
    choices: [load, run]
  count:
    description: >-
      Records or operations, such as 250000 or 100k.
    type: raw
    required: true
notes:
  - A role gets this step by depending on the role C(agent).
  - Check mode is refused.
"""

EXAMPLES = """
- name: Plan the phase
  testbed_plan:
    kind: load
    count: 100k
  run_once: true
"""

RETURN = """
results_folder:
  description: Where the phase's files will be collected.
  type: str
"""
