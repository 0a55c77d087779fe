like: leveldb
title: RocksDB (kvnode)
role_variables: {engine: rocksdb}
packages: [g++, make, librocksdb-dev]
settings:
  write_buffer: {kind: size, default: 64M, scales: true}
  block_cache: {kind: size, default: 8M, scales: true}
  bloom_bits: {kind: count, default: "10"}
  compression: {kind: flag, default: "false"}
  sync: {kind: flag, default: "false"}
  max_open_files: {kind: count}  # RocksDB keeps every table open, at any scale
  # At full size these are RocksDB's own: 64 MB, 256 MB and 64 GB.
  # An open table takes about 9 KB whatever its size, and together they get an eighth of the memory.
  file_size:
    kind: size
    default: >-
      {% if scale > 1 -%}
      {% set affordable = records * record_bytes * 9000 * 8 // memory_limit if memory_limit else 0 -%}
      {{ [[2 ** 26 // scale, affordable, 2 ** 16] | max, 2 ** 26] | min }}
      {%- endif %}
  level_size:
    kind: size
    default: "{% if scale > 1 %}{{ [2 ** 28 // scale, 2 ** 18] | max }}{% endif %}"
  compaction_debt:
    kind: size
    default: "{% if scale > 1 %}{{ [2 ** 36 // scale, 2 ** 26] | max }}{% endif %}"
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/librocksdb.so"]]
engine_readers: [rocksdb]
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
memory_floor: "{{ 2 * write_buffer + block_cache + 64 * 2 ** 20 }}"
unscaled: an open table takes 9 KB at any size, so tables stay large enough to fit in an eighth of the memory
# advise_random_on_open is on by default.
uses_read_ahead: false
