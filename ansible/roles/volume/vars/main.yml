---
# Marks the role's own file systems. XFS allows no more than these 12 characters.
volume_label: ycsb-testbed

volume_kinds:
  xfs:
    package: xfsprogs
    options: []
  ext4:
    package: e2fsprogs
    # By default the kernel writes the inode tables after mounting, which would be during the first measurement.
    options: [-m, "0", -E, "lazy_itable_init=0,lazy_journal_init=0"]

# Views of what check.yml finds.
volume_disk: "{{ (volume_lsblk.stdout | from_json).blockdevices[0] }}"
volume_signatures: "{{ (volume_wipefs.stdout | from_json).signatures if volume_wipefs.stdout else [] }}"
volume_mounted: "{{ volume_findmnt.stdout | trim == volume_disk['maj:min'] }}"

# How the table spells the mount point.
volume_fstab_mount: >-
  {{ volume_mount | normpath | replace(' ', '\040') }}
# Ansible's file modules would expand $NAME, and act on another path.
volume_mount_pattern: '/[^\t\n\\$]+\Z'
# With nofail the host still boots when the volume is gone. The x- option marks the entry as the role's own.
volume_mount_options: noatime,nofail,x-{{ volume_label }}
