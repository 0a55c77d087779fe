---
phase_count: "{{ testbed_count | default(none) }}"
phase_judge: "{{ testbed_judge | default(true) }}"
phase_remove: "{{ testbed_remove | default(none) }}"
