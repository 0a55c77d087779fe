---
# How the coordinator, the daemons and the space are started is in the system's description.
- name: Link to HyperDex's prefix, copying it where the node lacks it
  testbed_prefix:
    source: "{{ system.prefix_source }}"
    link: "{{ system.prefix }}"
    required: "{{ system.prefix_files }}"
