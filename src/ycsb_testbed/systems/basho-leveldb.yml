like: leveldb
title: Basho's LevelDB (kvnode)
packages: [g++, make]
prefix_files: [include/leveldb/db.h, lib/libleveldb.so]
without_settings: [file_size]
settings:
  max_open_files: {default: ""}  # not scaled: this fork sizes its table cache by memory
binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libleveldb.so]]
engine_readers: [leveldb-fork]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
unscaled: its table files, levels and table cache keep their sizes
# It maps no tables, so its block cache works, and it opens each with POSIX_FADV_RANDOM.
uses_read_ahead: false
caveats: []
