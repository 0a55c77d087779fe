title: Chronicle Map (in-process)
via: in-process
settings:
  # The map cannot grow, so this leaves room for runs that insert.
  entries: {kind: count, default: "{{ (records * 1.5) | int + 1000 }}", fixed_by_load: true}
binding: testbed.ChronicleMapClient
maven_profile: chronicle-map
properties: {store.dir: "{{ dir }}", store.entries: "{{ entries }}"}
bytes_per_record: "{{ (record_bytes + 100) * 2 }}"
memory_floor: 256M
scans: false
unscaled: the JVM shares the memory limit
caveats:
  - figure: space_amplification
    says: >-
      its space is what it preallocates for the setting entries (by default 1.5 times the records),
      and not what the data needs.
durability: {neither: {}}
