like: lmdb
title: SQLite (kvnode)
role_variables: {engine: sqlite}
packages: [g++, make, libsqlite3-dev]
with_prefix:
  prefix_files: [include/sqlite3.h, lib/libsqlite3.so]
  packages: [g++, make]
  binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libsqlite3.so]]
settings:
  sync: {kind: flag, default: "false", replaced_by: [option.synchronous]}
  without_rowid: {kind: flag, default: "false", fixed_by_load: true}
options:
  reserved: ["*_directory"]
  fixed_by_load: [page_size, auto_vacuum, encoding]
  shape_files: ["*"]
  any_run: [cache_*, mmap_size, synchronous, journal_*, wal_autocheckpoint, temp_store, threads, busy_timeout, "*_heap_limit", "*fullfsync"]
# bash sends kvnode's CHECKPOINT command, and fails unless the answer is OK.
settle:
  - bash
  - -c
  - >-
    exec 3<>"/dev/tcp/$0/$1" &&
    printf '*2\r\n$4\r\nAUTH\r\n${{ secret | length }}\r\n%s\r\n*1\r\n$10\r\nCHECKPOINT\r\n' "$TESTBED_SECRET" >&3 &&
    head -n 2 <&3 | tail -n 1 | grep +OK
  - "{{ address }}"
  - "{{ port }}"
secret_property: resp.password
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/libsqlite3.so"]]
statistics: {}
bytes_per_record: "{{ btree_bytes + 100 }}"
# Its log cannot start again while some reader is always in it.
bytes_for_updates: "{{ [updates * (record_bytes + 8200), 2 ** 32] | min }}"
uses_read_ahead: true
unscaled: each connection's cache of 2 MB, unless you set option.cache_size
durability:
  flush: {sync: true}
  kill: {sync: false}
  unknown_with: [option.journal_mode]
