---
- name: Wait until the host answers
  ansible.builtin.wait_for_connection:
    timeout: "{{ first_boot_timeout }}"
  when: ansible_connection != 'local'

# Where cloud-init is installed but never starts, it would wait for ever. Its own errors end the wait, and are not ours.
- name: Wait until cloud-init has finished, where it runs
  ansible.builtin.command:
    argv: [timeout, "{{ first_boot_timeout }}", cloud-init, status, --wait]
    removes: "{{ first_boot_cloud_init_status }}"
  register: first_boot_cloud_init
  changed_when: false
  failed_when: first_boot_cloud_init.rc == 124
