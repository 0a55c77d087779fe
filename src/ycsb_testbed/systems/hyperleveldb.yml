like: leveldb
title: HyperLevelDB (kvnode)
packages: [g++, make]
prefix_files: [include/hyperleveldb/db.h, lib/libhyperleveldb.so]
settings:
  write_buffer: {kind: size, default: 64M, scales: true}
  block_cache: {kind: size, default: 8M, scales: true}
  bloom_bits: {kind: count, default: "10"}
  compression: {kind: flag, default: "false"}
  sync: {kind: flag, default: "false"}
  # Ten are set aside, and the library keeps at least 64 tables.
  max_open_files:
    kind: count
    default: "{% if scale > 1 %}{{ 10 + [990 // scale, 64] | max }}{% endif %}"
binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libhyperleveldb.so]]
engine_readers: [leveldb-fork]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
slowdown_hint: HyperLevelDB busy-waits when it has more writers than cores. Try fewer --threads.
unscaled: >-
  the sizes of its table files and levels are compiled in, and the table cache cannot be under 64 files
