like: leveldb
title: RocksDB (kvnode)
role_variables: {engine: rocksdb}
packages: [g++, make, librocksdb-dev]
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/librocksdb.so"]]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
memory_floor: "{{ 2 * write_buffer + block_cache + 64 * 2 ** 20 }}"
unscaled: table files stay 64 MB, and the levels keep their sizes
# advise_random_on_open is on by default.
uses_read_ahead: false
