like: leveldb
title: HyperLevelDB (kvnode)
packages: [g++, make]
prefix_files: [include/hyperleveldb/db.h, lib/libhyperleveldb.so]
without_settings: [file_size]
settings:
  # Ten are set aside, and the library keeps at least 64 tables.
  max_open_files:
    default: "{% if scale > 1 %}{{ 10 + [990 // scale, 64] | max }}{% endif %}"
binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libhyperleveldb.so]]
engine_readers: [leveldb-fork]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
slowdown_hint: HyperLevelDB busy-waits when it has more writers than cores. Try fewer --threads.
unscaled: >-
  the sizes of its table files and levels are compiled in, and the table cache cannot be under 64 files
