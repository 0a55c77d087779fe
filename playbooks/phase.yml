---
# All the steps of a phase in one invocation, as the testbed command runs them.
- name: Load or run
  ansible.builtin.import_playbook: "{{ testbed_kind | default('load') }}.yml"

- name: Settle
  ansible.builtin.import_playbook: settle.yml

- name: Collect
  ansible.builtin.import_playbook: collect.yml

- name: Tear down
  ansible.builtin.import_playbook: teardown.yml
