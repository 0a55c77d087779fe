---
argument_specs:
  main:
    short_description: Format a blank device, mount it for good and give it to the login user
    options:
      volume_device:
        description: A block device that is blank, or that this role formatted earlier.
        type: str
        required: true
      volume_mount:
        description: An absolute path, either new or an empty directory.
        type: str
        required: true
      volume_fstype:
        description: The file system to create.
        type: str
        choices: [xfs, ext4]
        default: xfs
      volume_fstab:
        description: The table that makes the mount survive a reboot.
        type: path
        default: /etc/fstab
