title: LmdbJava (in-process)
via: in-process
packages: [lmdb-utils]
settings:
  map_size: {kind: size, default: "{{ disk_bytes * 2 + 2 ** 30 }}"}
binding: testbed.LmdbJavaClient
maven_profile: lmdbjava
properties: {store.dir: "{{ dir }}", store.map_size: "{{ map_size }}"}
engine_readers: [lmdb]
statistics:
  mdb_stat: [mdb_stat, -ef, "{{ dir }}"]
bytes_per_record: "{{ btree_bytes }}"
memory_floor: 256M
unscaled: the JVM shares the memory limit
uses_read_ahead: true
durability: {kill: {}}
