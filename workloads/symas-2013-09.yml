title: Symas HyperDex benchmark, September 2013
credit: Published figures by Symas Corp. They are in published.csv and published-mdb-stat.csv.
workload: symas-80-20
memory: 8G
settings:
  read_ahead_kb: 128
  lmdb.readahead: false  # the study's mdb.c always called madvise(MADV_RANDOM)
  leveldb.verify_checksums: true  # as HyperDex did on every read
  hyperleveldb.verify_checksums: true
  basho-leveldb.verify_checksums: true
  lmdb.layout: hyperdex
  leveldb.layout: hyperdex
  hyperleveldb.layout: hyperdex
  basho-leveldb.layout: hyperdex
  leveldb.delete_acks: true  # HyperDex deleted its acks on HyperLevelDB, and hardly any on LMDB
  hyperleveldb.delete_acks: true
  basho-leveldb.delete_acks: true
pairs:
  - [hyperdex-lmdb, hyperdex-hyperleveldb]
  - [lmdb, hyperleveldb]
  - [lmdb, leveldb]
original:
  cores: 4
  network: two laptops on gigabit Ethernet
departures:
  - "Workload: fieldcount=1, insertorder=ordered, requestdistribution=zipfian and readallfields=true are inferred."
  - "Read-ahead: the study does not state its own. 128 KB is Linux's default."
  - >-
    Read-ahead, the study's own asymmetry: its LMDB always turned it off, and its HyperLevelDB did not.
    So the study file sets lmdb.readahead=false, and `--set lmdb.readahead=true` shows how much depends on that.
  - "Method: each run follows a restart, an eviction from the page cache and a warm-up, under YCSB 0.17.0."
  - "Counts: the operation counts, the 500M records and the hard disk are inferred from the published figures."
  - "Database: every system is freshly loaded. In 100m-4k-long the study reused August's HyperLevelDB database, and a cron job disturbed LMDB's run."
experiments:
  - name: 100m-4k-long
    disk: a hard disk (16 ms per I/O) with XFS
    miniature:
      scale: 225  # LevelDB's memory floor allows no more, with this buffer
      least_write_buffer: 2M  # one table: a smaller flush would seek for as long
      most_operations: 8k
      settings: {disk_model: hdd, settle_timeout_s: 600}
    phases:
      - load: 100m
      - run: 10m
    claims:
      run-speed: {measure: speed, phase: run, published: 1.19, statement: LMDB runs 1.19 times as fast.}
      run-cpu: {measure: cpu, phase: run, statement: HyperLevelDB's published CPU time is out of line with every other row.}
  - name: 100m-1k
    disk: a hard disk (16 ms per I/O) with XFS
    miniature:
      scale: 225
      least_write_buffer: 2M
      most_operations: 10k
      settings: {disk_model: hdd, settle_timeout_s: 600}
    properties:
      fieldlength: 1000
    phases:
      - load: 100m
      - run: 10m
    claims:
      load-speed: {measure: speed, published: 0.56, statement: LMDB loads 0.56 times as fast.}
      load-cpu: {measure: cpu, published: 3.44, statement: HyperLevelDB takes 3.44 times the CPU to load.}
      run-speed: {measure: speed, phase: run, published: 0.70, statement: LMDB runs 0.70 times as fast.}
      run-cpu: {measure: cpu, phase: run, published: 3.85, statement: HyperLevelDB takes 3.85 times the CPU to run.}
  - name: 500m-32b
    disk: a hard disk (16 ms per I/O) with XFS
    miniature:
      scale: 225
      least_write_buffer: 2M
      most_operations: 10k
      settings: {disk_model: hdd, settle_timeout_s: 600}
    properties:
      fieldlength: 32
    phases:
      - load: 500m
      - run: 50m
    claims:
      load-speed: {measure: speed, published: 1.64, statement: LMDB loads 1.64 times as fast.}
      run-speed: {measure: speed, phase: run, published: 0.75, statement: LMDB runs 0.75 times as fast.}
