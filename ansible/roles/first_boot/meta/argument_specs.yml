---
argument_specs:
  main:
    short_description: Wait until a new machine answers and has finished its first boot
    options:
      first_boot_timeout:
        description: Seconds to wait for SSH, and again for cloud-init.
        type: int
        default: 300
      first_boot_cloud_init_status:
        description: The file that shows that cloud-init has started during this boot.
        type: path
        default: /run/cloud-init/status.json
