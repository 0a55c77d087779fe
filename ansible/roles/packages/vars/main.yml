---
packages_no_cluster: /etc/postgresql-common/createcluster.d/ycsb-testbed.conf
# With what they depend on. One that was only upgraded is not among them, so its service stays as the user had it.
packages_new: "{{ packages_apt.stdout | default('') | regex_findall('Selecting previously unselected package (\\S+)\\.') }}"
