---
# ansible-playbook -i INVENTORY playbooks/settle.yml [-e testbed_results=DIR]
- name: Wait out the background work
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Wait out the background work
      ansible.builtin.import_role:
        name: phase
        tasks_from: settle
