---
- name: Copy the sources of the bindings
  testbed_unpack:
    name: bindings
    folder: "{{ ycsb_sources }}"

# The last file is written only when Maven has succeeded, so a build that was cut short is done again.
- name: Build the bindings, with YCSB from Maven Central
  ansible.builtin.command:
    argv:
      - sh
      - -c
      - mvn -B -q package "-Dtestbed.out=$0" ${1:+-P "$1"} && touch "$0/built"
      - "{{ item.folder }}"
      - "{{ item.profile }}"
    chdir: "{{ ycsb_sources }}"
    creates: "build/{{ item.folder | basename }}/built"
    expand_argument_vars: false
  loop: "{{ ycsb_builds }}"
