---
stack_file: "{{ testbed_build_file }}"
stack_cache: "{{ testbed_cache | default('~/.cache/ycsb-testbed') }}"
stack_package_lock_timeout: 600
