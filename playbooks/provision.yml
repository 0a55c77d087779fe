---
# ansible-playbook -i INVENTORY playbooks/provision.yml [-e testbed_systems=lmdb,rocksdb]
- name: Provision the nodes
  hosts: data:client
  gather_facts: false
  any_errors_fatal: true
  pre_tasks:
    - name: Refuse check mode
      ansible.builtin.fail:
        msg: "--check is not supported. To see what this would install, use `testbed doctor`."
      when: ansible_check_mode
  roles:
    - agent
    - first_boot
  tasks:
    - name: Prepare the data volume
      ansible.builtin.include_role:
        name: volume
      vars:
        volume_device: "{{ testbed_volume_device }}"
        volume_fstype: "{{ testbed_volume_fstype | default('xfs') }}"
        volume_mount: "{{ testbed_workdir }}"
      when: testbed_volume_device is defined and 'data' in group_names

    - name: Find out what this host needs
      testbed_needs:
      register: needs

    - name: Provide the missing packages
      ansible.builtin.include_role:
        name: packages
      vars:
        packages_missing: "{{ needs.missing_packages }}"
      when: needs.missing_packages | length > 0

    - name: Provide YCSB
      ansible.builtin.include_role:
        name: ycsb
      vars:
        ycsb_sources: "{{ needs.sources.bindings }}"
        ycsb_builds: "{{ needs.ycsb_builds }}"
      when: needs.ycsb_builds | length > 0

    - name: Provide each system
      ansible.builtin.include_role:
        name: "{{ system.role }}"
      loop: "{{ needs.systems | selectattr('role') }}"
      loop_control:
        loop_var: system
        label: "{{ system.name }}"

    - name: Provide the programs that the conditions run
      ansible.builtin.include_role:
        name: program
      vars:
        program_name: "{{ item.key }}"
        program_folder: "{{ item.value }}"
      loop: "{{ needs.programs | dict2items }}"

    - name: Note that the host is provisioned
      testbed_stamp:
        stamp: "{{ needs.stamp }}"
