---
# ansible-playbook -i INVENTORY playbooks/run.yml -e testbed_count=100k -e testbed_system=lmdb
- name: Run on the last load
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Run on the last load
      ansible.builtin.import_role:
        name: phase
        tasks_from: measure
      vars:
        phase_kind: run
