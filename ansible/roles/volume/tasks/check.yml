---
- name: List the device's partitions, holders and mounts
  ansible.builtin.command:
    argv: [lsblk, --json, --output, "NAME,MAJ:MIN,MOUNTPOINT", --, "{{ volume_device }}"]
    expand_argument_vars: false
  register: volume_lsblk
  changed_when: false
  failed_when: false
  check_mode: false

- name: Refuse what is not a block device
  ansible.builtin.fail:
    msg: "{{ volume_device }} is not a block device. Run `lsblk` on the host to list them."
  when: volume_lsblk.rc != 0

- name: Refuse a mount point that would be misread
  ansible.builtin.fail:
    msg: "Cannot mount on {{ volume_mount }}. Give an absolute path without $, backslashes, tabs or line breaks."
  when: volume_mount is not match(volume_mount_pattern)

# Unlike lsblk, wipefs reads the device itself. Unlike blkid, it tells a blank device from an unreadable one.
- name: Read the signatures on the device
  ansible.builtin.command:
    argv: [wipefs, --no-act, --json, --, "{{ volume_device }}"]
    expand_argument_vars: false
  become: true
  register: volume_wipefs
  changed_when: false
  check_mode: false

- name: Refuse a device that holds someone else's data
  ansible.builtin.fail:
    msg: >-
      {{ volume_device }} is not blank: it holds {{ volume_signatures | map(attribute='type') | unique | join(', ') }}.
      Name another device, or, if its data can go, erase it yourself with `wipefs --all`.
  when: volume_signatures | rejectattr('label', 'eq', volume_label) | length > 0

- name: Refuse to change the file system of an earlier run
  ansible.builtin.fail:
    msg: >-
      {{ volume_device }} was formatted as {{ volume_signatures[0].type }}, not {{ volume_fstype }}.
      To start again without its data, unmount it and erase it with `wipefs --all`.
  when: volume_signatures | rejectattr('type', 'eq', volume_fstype) | length > 0

- name: Find which device is on the mount point
  ansible.builtin.command:
    argv: [findmnt, --noheadings, --output, "MAJ:MIN", --mountpoint, "{{ volume_mount }}"]
    expand_argument_vars: false
  register: volume_findmnt
  changed_when: false
  failed_when: false
  check_mode: false

- name: Check that the device and the mount point are free
  when: not volume_mounted
  block:
    - name: Refuse a device that is in use
      ansible.builtin.fail:
        msg: >-
          {{ volume_device }} is in use by {{ volume_disk.mountpoint or volume_disk.children[0].name }}.
          Name another device.
      when: volume_disk.mountpoint is not none or 'children' in volume_disk

    - name: Find whether the mount point is anything but an empty directory
      ansible.builtin.command:
        argv: [find, -H, "{{ volume_mount }}", -maxdepth, "0", -not, "(", -type, d, -empty, ")"]
        expand_argument_vars: false
      become: true
      register: volume_contents
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Refuse to hide files or another mount
      ansible.builtin.fail:
        msg: "Mounting on {{ volume_mount }} would hide what is there. Empty or unmount it, or choose another directory."
      when: volume_contents.stdout != '' or volume_findmnt.rc == 0

    - name: Look the mount point up in the table
      ansible.builtin.command:
        argv: [findmnt, --fstab, --tab-file, "{{ volume_fstab }}", --noheadings, --output, OPTIONS, --mountpoint, "{{ volume_mount }}"]
        expand_argument_vars: false
      register: volume_entry
      changed_when: false
      failed_when: false
      check_mode: false

    - name: Refuse to replace someone else's entry
      ansible.builtin.fail:
        msg: "{{ volume_fstab }} already has an entry for {{ volume_mount }}. Remove it, or choose another directory."
      when: volume_entry.rc == 0 and volume_label not in volume_entry.stdout
