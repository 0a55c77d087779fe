title: Redis
packages: [redis-server]
settings:
  appendfsync: {default: "no"}
start:
  # The append-only file lets the data outlive the restart before a run.
  - name: server
    serve:
      - redis-server
      - "-"  # its configuration is its input, which other users cannot see
      - --bind
      - "{{ address }}"
      - --port
      - "{{ port }}"
      - --dir
      - "{{ dir }}"
      - --protected-mode
      - "no"
      - --appendonly
      - "yes"
      - --appendfsync
      - "{{ appendfsync }}"
      - --auto-aof-rewrite-percentage
      - "0"
      - --save
      - '""'
    input: "{% if secret %}requirepass {{ secret }}{% endif %}"
    ports: ["{{ port }}"]
    ready: {shows: Ready to accept connections}
fatal: Error writing to the AOF
version: (Redis version=[0-9.]+)
binaries: [[/usr/bin, redis-server]]
binding: testbed.RespClient
properties: {resp.host: "{{ address }}", resp.port: "{{ port }}", resp.server: redis}
secret_property: resp.password
bytes_per_record: "{{ record_bytes + 100 + 30 * fields | length }}"
bytes_for_updates: "{{ updates * (record_bytes + 200) }}"
# Everything stays in memory.
memory_floor: "{{ (records * (record_bytes * 1.3 + 300)) | int + 32 * 2 ** 20 }}"
scans: false
caveats:
  - setting: sync
    when: {appendfsync: "no"}
    says: with appendfsync=no it syncs no write. Add --set appendfsync=always to sync each one.
  - setting: sync
    when: {appendfsync: everysec}
    says: with appendfsync=everysec it syncs once a second. Use appendfsync=always to sync each write.
  - setting: sync
    when: {appendfsync: always}
    says: with appendfsync=always it syncs before it answers a write.
# With everysec, a write may wait in the server for up to 2 s behind a slow fsync.
durability: {flush: {appendfsync: always}, kill: {appendfsync: "no"}, neither: {appendfsync: everysec}}
