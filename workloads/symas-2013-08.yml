title: Symas HyperDex benchmark, August 2013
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
experiments:
  - name: 10m-4k
    disk: an SSD with reiserfs
    miniature:
      scale: 32
      settings: {settle_timeout_s: 600}
    phases:
      - load: 10m
      - run: 1m
    claims:
      load-speed: {measure: speed, published: 2, at_least: true, statement: LMDB loads over twice as fast.}
      load-cpu: {measure: cpu, published: 5, at_least: true, statement: HyperLevelDB takes over 5 times the CPU to load.}
      run-speed: {measure: speed, phase: run, published: 2.14, statement: LMDB runs 2.14 times as fast.}
      run-cpu: {measure: cpu, phase: run, published: 2.34, statement: HyperLevelDB takes 2.34 times the CPU to run.}
      load-steadiness:
        measure: steadiness
        statement: HyperLevelDB spends long stretches of the load near zero throughput, and LMDB does not.
  - name: 100m-4k
    disk: a hard disk (16 ms per I/O) with XFS
    miniature:
      scale: 225  # LevelDB's memory floor allows no more, with this buffer
      least_write_buffer: 2M  # one table: a smaller flush would seek for as long
      settings: {disk_model: hdd, settle_timeout_s: 600}
    phases:
      - load: 100m
      - run: 1m
    claims:
      load-speed: {measure: speed, published: 5, at_least: true, statement: LMDB loads over 5 times as fast.}
      load-cpu: {measure: cpu, published: 15, statement: HyperLevelDB takes almost 15 times the CPU to load.}
      run-speed: {measure: speed, phase: run, published: 1.89, statement: LMDB runs 1.89 times as fast.}
      run-cpu: {measure: cpu, phase: run, published: 4.01, statement: HyperLevelDB takes 4.01 times the CPU to run.}
      settle:
        measure: settle
        published: 7200
        cores: 1.5
        statement: HyperLevelDB goes on compacting for 2 hours after the load, at over 150% CPU.
      page-model:
        measure: page-model
        published: 2
        statement: Each record takes one overflow page. Branch pages fit in memory and leaves do not, so a read takes up to two I/Os.
