---
# ansible-playbook -i INVENTORY playbooks/collect.yml [-e testbed_results=DIR]
- name: Collect the results
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Collect the results
      ansible.builtin.import_role:
        name: phase
        tasks_from: collect
