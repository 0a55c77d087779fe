title: Xodus (in-process)
via: in-process
settings:
  cache: {kind: size, default: 64M, scales: true}
binding: testbed.XodusClient
maven_profile: xodus
properties: {store.dir: "{{ dir }}", store.cache: "{{ cache }}"}
bytes_per_record: "{{ record_bytes * 1.5 + 2000 }}"
bytes_for_updates: "{{ updates * (record_bytes + 2000) }}"
memory_floor: "{{ 4 * cache + 256 * 2 ** 20 }}"
unscaled: the JVM shares the memory limit
durability: {neither: {}}
