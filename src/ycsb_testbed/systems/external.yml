title: A running server
via: external
settings:
  binding: {fixed_by_load: true}
  ycsb_home: {kind: paths}
  jars: {kind: paths}
  pid: {kind: count}
  replace: {kind: flag, default: "false"}
  volatile: {kind: flag}
requires:
  "binding is string": >-
    name one of YCSB's bindings with --set ycsb_home=FOLDER --set binding=NAME,
    or your own with --set binding=CLASS --set jars=FILE
binding: "{{ binding }}"
classpath: ["{{ jars or '' }}"]
bytes_per_record: "0"
caveats:
  - says: >-
      the test-bed did not start this server. It could not control its configuration, memory, disk,
      earlier contents or other users, nor restart it or empty its cache before a run.
