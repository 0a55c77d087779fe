---
# ansible-playbook -i INVENTORY playbooks/build.yml -e testbed_build_file=FILE
- name: Build a pinned stack
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  roles:
    - stack
