like: leveldb
title: HyperLevelDB (kvnode)
packages: [g++, make]
prefix_files: [include/hyperleveldb/db.h, lib/libhyperleveldb.so]
binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/libhyperleveldb.so]]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
slowdown_hint: HyperLevelDB busy-waits when it has more writers than cores. Try fewer --threads.
unscaled: table files and levels keep their sizes
