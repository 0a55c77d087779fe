---
- name: Check that nothing would be lost
  ansible.builtin.import_tasks: check.yml

- name: Format the blank device
  when: volume_signatures | length == 0
  block:
    - name: Look for the file system's tools
      ansible.builtin.stat:
        path: /sbin/mkfs.{{ volume_fstype }}
        get_checksum: false
      register: volume_mkfs

    - name: Install the file system's tools
      ansible.builtin.apt:
        name: "{{ volume_kinds[volume_fstype].package }}"
        update_cache: true
        lock_timeout: 600
      become: true
      when: not volume_mkfs.stat.exists

    - name: Create the file system
      ansible.builtin.command:
        argv: "{{ ['mkfs.' ~ volume_fstype, '-L', volume_label] + volume_kinds[volume_fstype].options + [volume_device] }}"
        expand_argument_vars: false
      become: true
      changed_when: true

# Device names can change at a reboot, and another volume may carry the same label.
- name: Read the file system's UUID
  ansible.builtin.command:
    argv: [blkid, --probe, --match-tag, UUID, --output, value, "{{ volume_device }}"]
    expand_argument_vars: false
  become: true
  register: volume_uuid
  changed_when: false

- name: Make the mount survive a reboot
  ansible.builtin.lineinfile:
    path: "{{ volume_fstab }}"
    regexp: ^[^#\s]+\s+{{ volume_fstab_mount | regex_escape }}\s
    line: UUID={{ volume_uuid.stdout }} {{ volume_fstab_mount }} {{ volume_fstype }} {{ volume_mount_options }} 0 2
  become: true

# Mounting through the table proves the entry now, not at the next boot.
- name: Mount the volume  # noqa: command-instead-of-module (the mount module is not built in)
  ansible.builtin.command:
    argv: [mount, --fstab, "{{ volume_fstab }}", --options, X-mount.mkdir, --target, "{{ volume_mount | normpath }}"]
    expand_argument_vars: false
  become: true
  when: not volume_mounted
  changed_when: true

- name: Find the login user
  ansible.builtin.command: id --user --name
  become: false
  register: volume_user
  changed_when: false
  check_mode: false

- name: Give the volume to the login user
  ansible.builtin.file:
    path: "{{ volume_mount }}"
    owner: "{{ volume_user.stdout }}"
  become: true
