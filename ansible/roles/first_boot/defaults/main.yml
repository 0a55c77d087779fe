---
first_boot_timeout: 300
first_boot_cloud_init_status: /run/cloud-init/status.json
