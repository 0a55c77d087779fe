---
# The agent began to settle the moment YCSB ended, so a late start of this task changes no figure.
- name: Wait until the server has settled and stopped
  testbed_wait:
    past: finished
