---
# ansible-playbook -i INVENTORY playbooks/load.yml -e testbed_count=100k -e testbed_system=lmdb
- name: Start clean and load
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Start clean and load
      ansible.builtin.import_role:
        name: phase
        tasks_from: measure
      vars:
        phase_kind: load
