like: leveldb
title: Basho's LevelDB (kvnode)
packages: [g++, make]
prefix_files: [include/leveldb/db.h, lib/libleveldb.so]
binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libleveldb.so]]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
unscaled: table files and levels keep their sizes
# It maps no tables, so its block cache works, and it opens each with POSIX_FADV_RANDOM.
uses_read_ahead: false
caveats: []
