like: leveldb
title: RocksDB (kvnode)
role_variables: {engine: rocksdb}
packages: [g++, make, librocksdb-dev]
with_prefix:
  prefix_files: [include/rocksdb/db.h, lib/librocksdb.so]
  packages: [g++, make]
  binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/librocksdb.so]]
# kvnode does not compile against the older ones.
releases: {package: rocksdb, default: "11.8.1", oldest: "6.29"}
options:
  separator: ;
  reserved: ["*_dir", "*_paths", env, env.*]
  fixed_by_load:
    - "*compression*"
    - comparator*
    - compaction_style
    - num_levels
    - prefix_extractor*
    - enable_blob_files
    - min_blob_size
    - plain_table_factory*
    - "*table_factory.block_size"
    - "*table_factory.*restart_interval"
    - "*table_factory.*index_type"
    - "*table_factory.filter_policy*"
    - "*table_factory.partition_filters"
    - "*table_factory.whole_key_filtering"
    - "*table_factory.format_version"
    - "*table_factory.checksum"
  shape_files: ["*"]
  any_run:
    - "*cache*"
    - "*readahead*"
    - "*table_factory.pin_*"
    - "*_per_sync"
    - "*_thread_*"
    - stats_*
    - use_direct_*
    - allow_mmap_*
    - max_background_*
    - max_open_files
    - max_file_opening_threads
    - advise_random_on_open
    - allow_concurrent_memtable_write
    - enable_pipelined_write
    - unordered_write
    - delayed_write_rate
    - rate_limiter*
    - manual_wal_flush
    - use_fsync
    - paranoid_*
settings:
  options_file: {kind: file, fixed_by_load: true}
  write_buffer:
    kind: size
    default: 64M
    scales: true
    shapes_files: true
    replaced_by: [options_file, option.write_buffer_size]
  block_cache: {kind: size, default: 8M, scales: true, replaced_by: [option.*table_factory.*block_cache]}
  bloom_bits:
    kind: count
    default: "10"
    fixed_by_load: true
    replaced_by: [options_file, option.*table_factory.filter_policy]
  compression:
    kind: flag
    default: "false"
    fixed_by_load: true
    replaced_by: [options_file, option.compression, option.compression_per_level]
  sync: {kind: flag, default: "false"}
  # RocksDB keeps every table open, at any scale.
  max_open_files: {kind: count, replaced_by: [options_file, option.max_open_files]}
  # At full size these are RocksDB's own: 64 MB, 256 MB and 64 GB.
  # An open table takes about 9 KB whatever its size, and together they get an eighth of the memory.
  file_size:
    kind: size
    shapes_files: true
    replaced_by: [options_file, option.target_file_size_base]
    default: >-
      {% if scale > 1 -%}
      {% set affordable = records * record_bytes * 9000 * 8 // memory_limit if memory_limit else 0 -%}
      {{ [[2 ** 26 // scale, affordable, 2 ** 16] | max, 2 ** 26] | min }}
      {%- endif %}
  level_size:
    kind: size
    shapes_files: true
    replaced_by: [options_file, option.max_bytes_for_level_base]
    default: "{% if scale > 1 %}{{ [2 ** 28 // scale, 2 ** 18] | max }}{% endif %}"
  compaction_debt:
    kind: size
    replaced_by: [options_file, option.soft_pending_compaction_bytes_limit]
    default: "{% if scale > 1 %}{{ [2 ** 36 // scale, 2 ** 26] | max }}{% endif %}"
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/librocksdb.so"]]
engine_readers: [rocksdb]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
requires:
  "write_buffer is none or write_buffer >= 65536": the write buffer cannot be under 64K. Use a smaller --scale
memory_floor: "{{ 2 * (write_buffer or 0) + (block_cache or 0) + 64 * 2 ** 20 }}"
unscaled: an open table takes 9 KB at any size, so tables stay large enough to fit in an eighth of the memory
# advise_random_on_open is on by default.
uses_read_ahead: false
durability:
  flush: {sync: true}
  kill: {sync: false}
  unknown_with: [options_file, option.manual_wal_flush]
