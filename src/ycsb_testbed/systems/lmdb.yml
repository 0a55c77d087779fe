title: LMDB (kvnode)
via: kvnode
role: kvnode
role_variables: {engine: lmdb}
packages: [g++, make, liblmdb-dev, lmdb-utils]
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
    ports: ["{{ port }}"]
    ready: {shows: "^kvnode: ready"}
fatal: "^kvnode: engine error"
version: "^kvnode: engine (.*)"
binaries: [["{{ kvnode }}", kvnode], [/usr/lib, "*-linux-gnu/liblmdb.so"]]
binding: testbed.RespClient
properties: {resp.host: "{{ address }}", resp.port: "{{ port }}"}
engine_readers: [lmdb]
statistics:
  mdb_stat: [mdb_stat, -ef, "{{ dir }}"]
bytes_per_record: "{{ btree_bytes }}"
memory_floor: 32M
uses_read_ahead: readahead
