---
# How the cluster is made and started is in the system's description.
- name: Copy PostgreSQL's launcher and its rules for connecting
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ system.tools }}/"
    mode: "0755"
    directory_mode: "0755"
  loop: [pg, pg_hba.conf, pg_hba_secret.conf]
