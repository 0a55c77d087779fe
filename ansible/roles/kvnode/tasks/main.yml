---
- name: Copy the sources of kvnode
  testbed_unpack:
    name: kvnode
    folder: "{{ system.kvnode | dirname | dirname }}"

- name: Link to the library's prefix, copying it where the node lacks it
  testbed_prefix:
    source: "{{ system.prefix_source }}"
    link: "{{ system.prefix }}"
    required: "{{ system.prefix_files }}"
  when: system.prefix_source is not none

- name: Provide the library's release
  ansible.builtin.include_tasks: release.yml
  when: system.release is not none

- name: Build kvnode for {{ system.name }}
  ansible.builtin.command:
    argv:
      - make
      - OUT=build/{{ system.kvnode | basename }}
      - ENGINE={{ system.variables.engine }}
      - PREFIX={{ '../prefixes/' ~ system.prefix | basename if system.prefix_files else '' }}
      - EMBEDDED={{ item }}
    chdir: "{{ system.kvnode | dirname | dirname }}"
  environment:
    MAKEFLAGS: ""  # the options of a `make` that started the test-bed are not for this one
  loop: "{{ [0, 1] if system.embedded else [0] }}"
  register: kvnode_make
  changed_when: "'mkdir' in kvnode_make.stdout"
