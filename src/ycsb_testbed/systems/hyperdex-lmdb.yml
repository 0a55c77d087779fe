title: HyperDex on LMDB
via: hyperdex
role: hyperdex
prefix_files:
  - bin/hyperdex
  - bin/replicant
  - bin/mdb_stat
  - libexec/hyperdex-1.0.dev/hyperdex-daemon
  - libexec/hyperdex-1.0.dev/hyperdex-coordinator
  - libexec/hyperdex-1.0.dev/hyperdex-initialize-cluster
  - libexec/hyperdex-1.0.dev/hyperdex-add-space
  - libexec/hyperdex-1.0.dev/hyperdex-show-config
  - libexec/hyperdex-1.0.dev/libhypercoordinator.so
  - libexec/replicant-0.2.dev/replicant-daemon
  - lib/libhyperclient-java.so
  - share/java/hyperclient-1.0.dev.jar
settings:
  map_size: {kind: size, default: "{{ disk_bytes * 2 + 2 ** 30 }}"}
  partitions: {kind: count, default: "4", fixed_by_load: true}
  failures: {kind: count, default: "0", fixed_by_load: true}
  daemon_threads: {kind: count}
  coordinator_port: {kind: count, default: "1982", fixed_by_load: true}
  daemon_port: {kind: count, default: "2012", fixed_by_load: true}
requires:
  "failures < data_nodes": tolerating a failure takes one more data node
  "partitions >= 1": the space needs a partition
copies: "{{ failures + 1 }}"
environment:
  TZ: UTC  # the engine's log is in local time, which must not jump
  PATH: "{{ prefix }}/bin:/usr/bin:/bin"
  LD_LIBRARY_PATH: "{{ prefix }}/lib"
  HYPERDEX_EXEC_PATH: "{{ prefix }}/libexec/hyperdex-1.0.dev"
  REPLICANT_EXEC_PATH: "{{ prefix }}/libexec/replicant-0.2.dev"
start:
  - name: coordinator
    host: coordinator
    serve: [hyperdex, coordinator, -f, -D, "{{ home }}/coordinator", -l, "{{ coordinator }}", -p, "{{ coordinator_port }}"]
    ports: ["{{ coordinator_port }}"]
  # The coordinator initialises itself only from the path at which it was built, which a copied prefix lacks.
  - name: initialized
    host: coordinator
    only: load
    ready:
      command:
        - hyperdex
        - initialize-cluster
        - --host={{ coordinator }}
        - --port={{ coordinator_port }}
        - "{{ prefix }}/libexec/hyperdex-1.0.dev/libhypercoordinator.so"
      shows: already initialized
  # The port opens before the cluster is usable. show-config is for readiness only: it goes on saying
  # "available" of a dead daemon, and each call uses up some of the coordinator's fixed map.
  - name: configured
    host: coordinator
    ready:
      command: [hyperdex, show-config, -h, "{{ coordinator }}", -p, "{{ coordinator_port }}"]
      shows: '^version \d+'
  - name: daemon
    serve:
      - hyperdex
      - daemon
      - -f
      - --data={{ dir }}
      - --listen={{ address }}
      - --listen-port={{ daemon_port }}
      - --coordinator={{ coordinator }}
      - --coordinator-port={{ coordinator_port }}
      - "{% if daemon_threads %}--threads={{ daemon_threads }}{% endif %}"
      - "{% if map_size is defined %}-s{{ (map_size / 2 ** 20) | round(0, 'ceil') | int }}{% endif %}"
    ports: ["{{ daemon_port }}"]
    ready: {shows: reconfiguration complete}
  # Only now that every daemon has joined: a space added earlier has no replicas, and the client aborts on it.
  - name: space
    host: coordinator
    only: load
    run: [hyperdex, add-space, -h, "{{ coordinator }}", -p, "{{ coordinator_port }}"]
    input: >
      space {{ table }} key k attributes {{ fields | join(', ') }}
      create {{ partitions }} partitions tolerate {{ failures }} failures
  - name: regions
    host: coordinator
    ready:
      command: [hyperdex, show-config, -h, "{{ coordinator }}", -p, "{{ coordinator_port }}"]
      shows: 'region .*replicas=\[[^\]]'
      times: "{{ partitions }}"
  - name: reconfigured
    only: load
    ready: {log: daemon, shows: reconfiguration complete, times: "2"}
fatal: "MDB_MAP_FULL|DB returned an error|^F[0-9]+ "
binaries:
  - ["{{ prefix }}", libexec/*/*-daemon]
  - ["{{ prefix }}", lib/*.so]
binding: testbed.HyperDexClient
classpath: ["{{ prefix }}/share/java/hyperclient-1.0.dev.jar"]
java_options: ["-Djava.library.path={{ prefix }}/lib"]
properties: {hyperdex.host: "{{ coordinator }}", hyperdex.port: "{{ coordinator_port }}"}
# The collector's timer ticks every 30 s and can skip a tick. An idle daemon may then take
# one more tick to read the message that starts the pass.
background_period_s: 90
engine_readers: [lmdb, hyperdex]
statistics:
  mdb_stat: ["{{ prefix }}/bin/mdb_stat", -ef, "{{ dir }}"]
# Each write leaves an "ack" key behind.
bytes_per_record: "{{ btree_bytes + 150 }}"
bytes_for_updates: "{{ updates * 150 }}"
scans: false
many_data_nodes: true
slowdown_hint:
  says: HyperDex's daemon can busy-wait once its collector has run. Try --set daemon_threads=1.
  unless: {daemon_threads: 1}
# The study's LMDB always advises MADV_RANDOM.
uses_read_ahead: false
caveats:
  - figure: cpu_us_per_op
    says: >-
      the two HyperDex daemons do unequal work. Each write leaves an "ack" key. The HyperLevelDB daemon
      later deletes them, which costs it CPU time and writes. The LMDB daemon deletes almost none,
      which costs it space.
durability: {kill: {}}
