---
# All the steps of a phase in one invocation, as the testbed command runs them.
- name: Load
  ansible.builtin.import_playbook: load.yml
  when: testbed_kind == 'load'

- name: Run
  ansible.builtin.import_playbook: run.yml
  when: testbed_kind == 'run'

- name: Settle
  ansible.builtin.import_playbook: settle.yml

- name: Collect
  ansible.builtin.import_playbook: collect.yml

- name: Tear down
  ansible.builtin.import_playbook: teardown.yml
