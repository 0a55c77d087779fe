"""The steps of the playbooks, as Ansible actions."""
