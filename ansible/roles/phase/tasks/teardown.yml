---
- name: End what still runs, restore the host, and remove what is no longer needed
  testbed_teardown:
    remove: "{{ phase_remove }}"
