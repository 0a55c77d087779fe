---
- name: End the phase
  ansible.builtin.import_playbook: teardown.yml

- name: Collect what it measured
  ansible.builtin.import_playbook: collect.yml

- name: Remove what was collected from the nodes
  ansible.builtin.import_playbook: teardown.yml
