---
# For the testbed command, which would otherwise start Ansible anew for each phase.
- name: Carry out phases
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Carry out phases
      ansible.builtin.import_role:
        name: phase
        tasks_from: each
