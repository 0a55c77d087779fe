---
packages_missing: []
packages_lock_timeout: 600
