title: LMDB (kvnode)
via: kvnode
role: kvnode
role_variables: {engine: lmdb}
packages: [g++, make, liblmdb-dev, lmdb-utils]
with_prefix:
  prefix_files: [include/lmdb.h, lib/liblmdb.so]
  binaries: [["{{ kvnode }}", kvnode], ["{{ prefix }}", lib/liblmdb.so]]
  # Another version's mdb_stat may not open the database, so the prefix's own comes first.
  statistics:
    mdb_stat: [sh, -c, 'PATH="$0/bin:$PATH" exec mdb_stat -ef "$1"', "{{ prefix }}", "{{ dir }}"]
settings:
  map_size: {kind: size, default: "{{ disk_bytes * 2 + 2 ** 30 }}"}
  sync: {kind: flag, default: "false"}
  writemap: {kind: flag, default: "true"}
  readahead: {kind: flag, default: "true"}
environment: {TZ: UTC}  # an engine's log is in local time, which must not jump
start:
  - name: server
    serve: ["{{ kvnode }}/kvnode", --bind, "{{ address }}", --port, "{{ port }}", --dir, "{{ dir }}"]
    per_setting: [--set, "{{ name }}={{ value }}"]
    per_option: [--set, "option.{{ name }}={{ value }}"]
    ports: ["{{ port }}"]
    ready: {shows: "^kvnode: ready"}
# These two are for the engines that are like it and have `options`.
check:
  name: check
  run: ["{{ kvnode }}/kvnode", --check, "{{ dir }}"]
  per_setting: [--set, "{{ name }}={{ value }}"]
  per_option: [--set, "option.{{ name }}={{ value }}"]
options_shown: '^kvnode: option (\S+?)=(.*)'
fatal: "^kvnode: engine error"
version: "^kvnode: engine (.*)"
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/liblmdb.so"]]
binding: testbed.RespClient
properties: {resp.host: "{{ address }}", resp.port: "{{ port }}"}
secret_property: resp.password
engine_readers: [lmdb]
statistics:
  mdb_stat: [mdb_stat, -ef, "{{ dir }}"]
bytes_per_record: "{{ btree_bytes }}"
memory_floor: 32M
uses_read_ahead: readahead
durability: {flush: {sync: true}, kill: {sync: false}}
