---
- name: Copy the sources of {{ program_name }}
  testbed_unpack:
    name: "{{ program_name }}"
    folder: "{{ program_folder }}"

- name: Build {{ program_name }}
  ansible.builtin.command:
    argv: [make]
    chdir: "{{ program_folder }}"
  environment:
    MAKEFLAGS: ""  # the options of a `make` that started the test-bed are not for this one
  register: program_make
  changed_when: "'mkdir' in program_make.stdout"
