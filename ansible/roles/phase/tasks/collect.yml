---
- name: Bring the files into the results folder
  testbed_collect:
    judge: "{{ phase_judge | bool }}"
  run_once: true  # noqa: run-once[task]
