like: leveldb
title: Basho's LevelDB (kvnode)
packages: [g++, make]
prefix_files: [include/leveldb/db.h, lib/libleveldb.so]
binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libleveldb.so]]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
unscaled: table files and levels keep their sizes
