---
# In a file of its own, since the command announces an "Install" task even if it is then skipped.
- name: Install conda-forge's {{ system.release.package ~ ' ' ~ system.release.version }}
  testbed_release:
    release: "{{ system.release }}"
    link: "{{ system.prefix }}"
