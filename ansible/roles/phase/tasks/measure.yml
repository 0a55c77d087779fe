---
- name: Plan the phase, where the testbed command has not
  testbed_plan:
    kind: "{{ phase_kind }}"
    count: "{{ phase_count }}"
  run_once: true  # noqa: run-once[task]
  when: phase_count is not none

- name: Start the phase, or join it
  testbed_start:

- name: Wait until YCSB has finished
  testbed_wait:
    past: measuring
