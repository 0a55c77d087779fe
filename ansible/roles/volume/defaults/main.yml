---
# volume_device and volume_mount have no default: nothing is formatted unless the user names it.
volume_fstype: xfs
volume_fstab: /etc/fstab
