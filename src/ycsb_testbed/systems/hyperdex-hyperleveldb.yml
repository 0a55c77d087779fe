like: hyperdex-lmdb
title: HyperDex on HyperLevelDB
prefix_files:
  - bin/hyperdex
  - bin/replicant
  - libexec/hyperdex-1.0.dev/hyperdex-daemon
  - libexec/hyperdex-1.0.dev/hyperdex-coordinator
  - libexec/hyperdex-1.0.dev/hyperdex-initialize-cluster
  - libexec/hyperdex-1.0.dev/hyperdex-add-space
  - libexec/hyperdex-1.0.dev/hyperdex-show-config
  - libexec/hyperdex-1.0.dev/libhypercoordinator.so
  - libexec/replicant-0.2.dev/replicant-daemon
  - lib/libhyperclient-java.so
  - share/java/hyperclient-1.0.dev.jar
without_settings: [map_size]
engine_log: LOG
engine_readers: [leveldb-fork, hyperdex]
statistics: {}
bytes_per_record: "{{ (record_bytes + 150) * 1.12 }}"
bytes_for_updates: "{{ [updates, records / 10] | min * record_bytes }}"
memory_floor: 192M
unscaled: the daemon's 64 MB write buffer and its block cache cannot be set
uses_read_ahead: true
