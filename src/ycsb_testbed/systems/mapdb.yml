title: MapDB (in-process)
via: in-process
binding: testbed.MapDbClient
maven_profile: mapdb
properties: {store.dir: "{{ dir }}"}
bytes_per_record: "{{ (record_bytes + 100) * 2 }}"
bytes_for_updates: "{{ updates * (record_bytes + 100) * 2 }}"
memory_floor: 256M
unscaled: the JVM shares the memory limit
durability: {neither: {}}
