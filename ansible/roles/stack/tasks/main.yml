---
- name: Find out which system packages the build lacks
  stack_build:
    file: "{{ stack_file }}"
    cache: "{{ stack_cache }}"
    survey: true
  register: stack_survey

- name: Show what a build would do
  ansible.builtin.debug:
    msg:
      packages: "{{ stack_survey.missing_packages }}"
      forecasts: "{{ stack_survey.forecasts }}"
  when: ansible_check_mode

- name: Install the missing system packages
  become: true
  ansible.builtin.apt:
    name: "{{ stack_survey.missing_packages }}"
    update_cache: true
    lock_timeout: "{{ stack_package_lock_timeout }}"
  when: stack_survey.missing_packages | length > 0 and not ansible_check_mode

- name: Build what has changed and publish each variant
  stack_build:
    file: "{{ stack_file }}"
    cache: "{{ stack_cache }}"
  register: stack_result
  when: not ansible_check_mode

- name: Show what was built and where the prefixes are
  ansible.builtin.debug:
    msg:
      done: "{{ stack_result.done }}"
      prefixes: "{{ stack_result.prefixes }}"
  when: not ansible_check_mode
