---
# It goes on until a step fails, or the testbed command ends it.
- name: Wait until the next phase is due
  testbed_next:
    pipe: "{{ phase_pipe }}"
  run_once: true  # noqa: run-once[task]

- name: Start the phase, or join it
  testbed_start:

- name: Settle
  ansible.builtin.import_tasks: settle.yml

- name: Collect
  ansible.builtin.import_tasks: collect.yml

- name: Tear down
  ansible.builtin.import_tasks: teardown.yml

- name: Go on
  ansible.builtin.include_tasks: each.yml
