---
- name: Provide the packages, and none of their services
  become: true
  when: packages_missing | length > 0
  block:
    # It would start at boot along with any older PostgreSQL that the user has.
    - name: Ask PostgreSQL to make no cluster of its own
      ansible.builtin.lineinfile:
        path: "{{ packages_no_cluster }}"
        line: create_main_cluster = false
        create: true
        mode: "0644"
      when: "'postgresql' in packages_missing"

    - name: Install the missing packages
      ansible.builtin.apt:
        name: "{{ packages_missing }}"
        update_cache: true
        update_cache_retries: 20
        install_recommends: false
        lock_timeout: "{{ packages_lock_timeout }}"
        policy_rc_d: 101  # a packaged server that started itself would be a busy neighbour
      register: packages_apt

  always:
    - name: Keep the new packages' services from starting at boot
      ansible.builtin.command:
        argv: "{{ ['sh', '-c', lookup('file', 'disable-services'), 'disable-services'] + packages_new }}"
        expand_argument_vars: false
      when: packages_new | length > 0
      register: packages_disabled
      changed_when: packages_disabled.stdout | length > 0

    - name: Let later installs of PostgreSQL make their clusters
      ansible.builtin.file:
        path: "{{ packages_no_cluster }}"
        state: absent
      when: "'postgresql' in packages_missing"
