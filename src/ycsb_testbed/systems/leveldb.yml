like: lmdb
title: LevelDB (kvnode)
role_variables: {engine: leveldb}
packages: [g++, make, libleveldb-dev]
settings:
  write_buffer: {kind: size, default: 64M, scales: true}
  block_cache: {kind: size, default: 8M, scales: true}
  bloom_bits: {kind: count, default: "10"}
  compression: {kind: flag, default: "false"}
  sync: {kind: flag, default: "false"}
  max_open_files: {kind: count}
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/libleveldb.so"]]
engine_log: LOG
statistics: {}
bytes_per_record: "{{ (record_bytes + 50) * 1.1 }}"
bytes_for_updates: "{{ [updates, records / 10] | min * record_bytes }}"
requires:
  "write_buffer >= 65536": the write buffer cannot be under 64K. Use a smaller --scale
memory_floor: "{{ 2 * write_buffer + block_cache + 32 * 2 ** 20 }}"
unscaled: table files stay 2 MB, and the levels keep their sizes
uses_read_ahead: true
caveats:
  # ReadBlock does not cache a block that it can use in place, in the mapped file.
  - setting: block_cache
    when: {compression: false}
    says: >-
      block_cache does nothing without compression. The engine maps up to 1,000 table files,
      and reads their blocks straight from the page cache.
