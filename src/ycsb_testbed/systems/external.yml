title: A running server
via: external
settings:
  binding: {fixed_by_load: true}
  jars: {kind: paths}
  pid: {kind: count}
  replace: {kind: flag, default: "false"}
requires:
  "binding is string": name the binding's class with --set binding=CLASS, and its jars with --set jars=FILE
binding: "{{ binding }}"
classpath: ["{{ jars or '' }}"]
bytes_per_record: "0"
caveats:
  - says: >-
      the test-bed did not start this server. It could not control its configuration, memory, disk,
      earlier contents or other users, nor restart it or empty its cache before a run.
