---
# ansible-playbook -i INVENTORY playbooks/teardown.yml [-e testbed_remove=all]
- name: Tear down
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - name: Tear down
      ansible.builtin.import_role:
        name: phase
        tasks_from: teardown
