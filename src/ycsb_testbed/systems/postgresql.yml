title: PostgreSQL
role: postgresql
packages: [postgresql]
settings:
  cache: {kind: size, default: 128M, scales: true, replaced_by: [option.shared_buffers]}
  sync: {kind: flag, default: "false", replaced_by: [option.synchronous_commit, option.fsync]}
options:
  reserved: ["*_directory", config_file, hba_file, ident_file, external_pid_file, promote_trigger_file, log_filename, listen_addresses, port, unix_socket_*]
  fixed_by_load: [default_toast_compression]
  # The write-ahead log that it keeps is part of its space.
  shape_files: [max_wal_size, min_wal_size, wal_keep_size, wal_level, wal_compression, wal_recycle, wal_init_zero, archive_*, logging_collector]
check:
  name: check
  run: ["{{ tools }}/pg", postgres, -D, ., --config-file=/dev/null, -C, port]
  per_option: [-c, "{{ name }}={{ value }}"]
options_shown: '^in force: (\S+?)=(.*)'
requires:
  "table.isidentifier() and fields[0].isidentifier()": >-
    table and fieldnameprefix may have only letters, digits and underscores
  "cache is none or cache >= 2 ** 17": the cache cannot be under 128K. Use a smaller --scale
start:
  - name: initdb
    only: load
    run: ["{{ tools }}/pg", initdb, -D, "{{ dir }}", -U, postgres, -A, reject, --no-locale, -E, UTF8, --no-sync]
  # The path of a socket may have only 107 bytes, so it is given from the working directory.
  - name: server
    serve:
      - "{{ tools }}/pg"
      - postgres
      - -D
      - "{{ dir }}"
      - --listen_addresses={{ address }}
      - --port={{ port }}
      - --unix_socket_directories=/proc/self/cwd
      - --hba_file={{ tools }}/pg_hba{{ '_secret' if secret }}.conf
      - --max_connections={{ [100, threads + 10] | max }}
      - "{% if cache %}--shared_buffers={{ cache // 1024 }}kB{% endif %}"
      - "{% if sync is false %}--synchronous_commit=off{% endif %}"
    per_option: [-c, "{{ name }}={{ value }}"]
    ports: ["{{ port }}"]
    ready: {shows: ready to accept connections}
  - name: table
    only: load
    run: &psql [psql, -XqAt, -v, ON_ERROR_STOP=1, -h, /proc/self/cwd/db, -p, "{{ port }}", -U, postgres]
    input: |
      CREATE TABLE {{ table }} (ycsb_key text PRIMARY KEY, {{ fields | join(' text, ') }} text);
      CREATE ROLE ycsb LOGIN;
      GRANT SELECT, INSERT, UPDATE, DELETE ON {{ table }} TO ycsb;
  - name: parameters
    run: *psql
    input: |
      {% if secret %}SET password_encryption = 'scram-sha-256'; ALTER ROLE ycsb PASSWORD '{{ secret }}';{% endif %}
      SELECT 'in force: ' || name || '=' || current_setting(name) FROM pg_settings
      WHERE category NOT IN ('File Locations', 'Statistics / Monitoring') AND name NOT LIKE 'ssl%';
# ANALYZE costs the same however few rows changed, so only a load is charged it.
settle: [psql, -XqAt, -h, /proc/self/cwd/db, -p, "{{ port }}", -U, postgres, -c, "VACUUM {{ 'ANALYZE' if is_load }} {{ table }}", -c, CHECKPOINT]
fatal: "PANIC: |FATAL:  could not (create|bind|map|open|write)|was terminated by signal"
version: starting (PostgreSQL \S+)
binaries: [[/usr/lib/postgresql, "*/bin/postgres"]]
binding: testbed.JdbcClient
maven_profile: postgresql
properties:
  jdbc.url: "jdbc:postgresql://{{ '[' ~ address ~ ']' if ':' in address else address }}:{{ port }}/postgres"
  jdbc.user: ycsb
secret_property: jdbc.password
bytes_per_record: "{{ (record_bytes + 150) * 1.5 }}"
bytes_for_updates: "{{ [updates, records] | min * (record_bytes + 150) * 1.5 + 2 ** 30 }}"
memory_floor: "{{ (cache or 0) + 64 * 2 ** 20 }}"
uses_read_ahead: true
unscaled: its write-ahead log may grow to 1 GB at any scale, unless you set option.max_wal_size
caveats:
  - figure: space_amplification
    says: its space includes about 20 MB of catalogues, and up to max_wal_size (1 GB) of write-ahead log.
durability:
  flush: {sync: true}
  kill: {option.fsync: "off"}
  neither: {sync: false}
  unknown_with: [option.synchronous_commit, option.fsync, option.full_page_writes]
