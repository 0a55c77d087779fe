---
- name: Plan the phase, where the testbed command has not
  testbed:
    do: plan
    kind: "{{ phase_kind }}"
    count: "{{ phase_count }}"
  run_once: true  # noqa: run-once[task]
  when: phase_count is not none

- name: Start the phase, or join it
  testbed:
    do: job

- name: Wait until YCSB has finished
  testbed:
    do: job
    past: measuring
