like: lmdb
title: LevelDB (kvnode)
role_variables: {engine: leveldb}
packages: [g++, make, libleveldb-dev]
with_prefix:
  prefix_files: [include/leveldb/db.h, lib/libleveldb.so]
  packages: [g++, make]
  binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libleveldb.so]]
# The older builds lack Snappy, and would ignore compression=true.
releases: {package: leveldb, default: "1.23", oldest: "1.22"}
settings:
  write_buffer: {kind: size, default: 64M, scales: true, shapes_files: true}
  block_cache: {kind: size, default: 8M, scales: true}
  bloom_bits: {kind: count, default: "10", fixed_by_load: true}
  compression: {kind: flag, default: "false", fixed_by_load: true}
  sync: {kind: flag, default: "false"}
  verify_checksums: {kind: flag}
  # 2 MB at any scale, since each table costs a read-ahead and a sync. The forks have no such option.
  file_size: {kind: size, shapes_files: true}
  # Ten are set aside. At full size the other 990 hold 2 MB each, and the library keeps at least 64.
  max_open_files:
    kind: count
    default: >-
      {% if scale > 1 %}{{ 10 + [990 * 2 ** 21 // (file_size or 2 ** 21) // scale, 64] | max }}{% endif %}
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/libleveldb.so"]]
engine_log: LOG
engine_readers: [leveldb]
statistics: {}
bytes_per_record: "{{ (record_bytes + 50) * 1.1 }}"
bytes_for_updates: "{{ [updates, records / 10] | min * record_bytes }}"
requires:
  "write_buffer >= 65536": the write buffer cannot be under 64K. Use a smaller --scale
memory_floor: "{{ 2 * write_buffer + block_cache + 32 * 2 ** 20 }}"
unscaled: >-
  its levels hold 10 MB, 100 MB and so on at any scale, so a small database has fewer of them and is
  rewritten less. Its table cache cannot be under 64 files
uses_read_ahead: true
caveats:
  # ReadBlock does not cache a block that it can use in place, in the mapped file.
  - setting: block_cache
    when: {compression: false}
    says: >-
      block_cache does nothing without compression. The engine maps up to 1,000 table files,
      and reads their blocks straight from the page cache.
durability: {flush: {sync: true}, kill: {sync: false}}
