---
- name: Install the missing packages
  become: true
  ansible.builtin.apt:
    name: "{{ packages_missing }}"
    update_cache: true
    update_cache_retries: 20
    install_recommends: false
    lock_timeout: "{{ packages_lock_timeout }}"
    policy_rc_d: 101  # a packaged server that started itself would be a busy neighbour
  when: packages_missing | length > 0
