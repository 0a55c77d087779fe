like: sqlite
title: WiredTiger (kvnode)
role_variables: {engine: wiredtiger}
packages: [g++, make, libwiredtiger-dev]
with_prefix:
  prefix_files: [include/wiredtiger.h, lib/libwiredtiger.so]
  packages: [g++, make]
  binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libwiredtiger.so]]
settings:
  cache: {kind: size, default: 128M, scales: true, replaced_by: [option.cache_size]}
  sync: {kind: flag, default: "false", replaced_by: [option.transaction_sync, option.log]}
options:
  separator: ","
  reserved: [table.key_format, table.value_format, table.source, "*path", "*directory", "*tiered_storage*"]
  fixed_by_load: [table.*, encryption*, in_memory]
  shape_files: ["*"]
  any_run: [cache_*, eviction*, transaction_sync*, checkpoint_sync, direct_io*, mmap*, io_capacity*, session_max, statistics, statistics.*, verbose*]
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/libwiredtiger.so"]]
bytes_per_record: "{{ (record_bytes + 50) * 1.5 }}"
# The log holds every write since the last checkpoint.
bytes_for_updates: "{{ [updates * (record_bytes + 200) * 2, 2 ** 34] | min }}"
requires:
  "cache is none or cache >= 2 ** 20": the cache cannot be under 1M. Use a smaller --scale
memory_floor: "{{ (cache or 0) + 64 * 2 ** 20 }}"
unscaled: its log files keep their 16 MB
caveats:
  - figure: space_amplification
    says: its space includes its log, which it reserves 16 MB at a time.
durability:
  flush: {sync: true}
  kill: {sync: false}
  unknown_with: [option.log*, option.transaction_sync*, option.table.log*, option.in_memory]
