title: LevelDB JNI (in-process)
via: in-process
settings:
  write_buffer: {kind: size, default: 64M, scales: true, shapes_files: true}
  block_cache: {kind: size, default: 8M, scales: true}
binding: testbed.LevelDbJniClient
maven_profile: leveldbjni
properties:
  store.dir: "{{ dir }}"
  store.write_buffer: "{{ write_buffer }}"
  store.cache: "{{ block_cache }}"
engine_log: LOG
bytes_per_record: "{{ (record_bytes + 50) * 1.12 }}"
bytes_for_updates: "{{ [updates, records / 10] | min * record_bytes }}"
requires:
  # The library would change another size without a word.
  "65536 <= write_buffer <= 2 ** 30": the write buffer must be from 64K to 1G
memory_floor: "{{ 2 * write_buffer + block_cache + 256 * 2 ** 20 }}"
unscaled: the sizes of its table files and levels, and the JVM, which shares the memory limit
uses_read_ahead: true
durability: {kill: {}}
