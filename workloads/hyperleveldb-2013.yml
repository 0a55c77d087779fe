title: HyperLevelDB benchmarks, 2013 and 2014
credit: Published figures by the HyperDex team, from its HyperLevelDB benchmarks of 2013 and their sequel of June 2014.
# HyperLevelDB is a build of your own: --systems hyperleveldb,leveldb,rocksdb --prefix hyperleveldb=DIR
systems: [leveldb, rocksdb]
properties:
  keybytes: 16
  insertorder: hashed
  threadcount: 1
settings:
  embedded: true
  write_buffer: 64M
  bloom_bits: 0  # as in db_bench
departures:
  - "Workload: the counts of records, the 16-byte keys and the one writer of the growing loads are assumed."
  - "Keys: each is written once. The original's db_bench drew them at random, and so wrote some again."
  - "Versions: the claims of 2014 are about that year's HyperLevelDB, and LevelDB and RocksDB are today's."
experiments:
  - name: two-writers
    miniature: {scale: 10}
    properties: &objects {fieldlength: 120}  # stored as 128 bytes
    sweep:
      threadcount: [1, 2]
    phases:
      - load: 10m
    claims:  # each writer needs a core, and compaction one more
      lead:
        {measure: speed, of: hyperleveldb, against: leveldb, at: &two {threadcount: 2}, published: 1.5, least_cores: 3,
         statement: With two writers HyperLevelDB is about 1.5 times as fast as LevelDB.}
      one-writer:
        {measure: speed, of: hyperleveldb, against: [leveldb, rocksdb], at: &one {threadcount: 1}, published: 1, at_least: true,
         least_cores: 2, statement: "In 2014, with one writer, it is faster than LevelDB and RocksDB."}
      second-writer:
        {measure: speed, of: hyperleveldb, at: *two, against_at: *one, published: 1.27, at_least: true, least_cores: 3,
         statement: "In 2014 a second writer takes it from 275,000 writes a second to over 350,000."}

  # With more writers than cores, HyperLevelDB of 2013 busy-waits, and a load of seconds takes half an hour.
  - name: four-writers
    miniature: {scale: 10}
    properties: *objects
    sweep:
      threadcount: [1, 4]
    phases:
      - load: 10m
    claims:  # the original's smaller machine had four cores
      lead:
        {measure: speed, of: hyperleveldb, against: [leveldb, rocksdb], at: &four {threadcount: 4}, published: 2, at_least: true,
         least_cores: 4, statement: "In 2014, with four writers, it is 2 to 4 times as fast as LevelDB and RocksDB."}
      leveldb-slows:
        {measure: speed, of: leveldb, at: *one, against_at: *four, published: 1, at_least: true, least_cores: 4,
         statement: LevelDB is faster with one writer than with four.}
      rocksdb-slows:
        {measure: speed, of: rocksdb, at: *one, against_at: *four, published: 1, at_least: true, least_cores: 4,
         statement: RocksDB is faster with one writer than with four.}

  - name: growth-ssd
    disk: an SSD with ext4
    miniature: {scale: 16, settings: {settle_timeout_s: 600}}
    properties: &db-bench {fieldlength: 92}  # stored as 100 bytes, which is db_bench's default
    phases: &growing
      - load: 100m
        without: [rocksdb, basho-leveldb]
    claims:
      kept-hyperleveldb: {measure: rate-kept, of: hyperleveldb, published: 0.75, statement: HyperLevelDB keeps 75% of its peak rate.}
      kept-leveldb: {measure: rate-kept, of: leveldb, published: 0.13, at_most: true, statement: LevelDB keeps under 13%.}
      keeps-more:
        {measure: rate-kept, of: hyperleveldb, against: leveldb, published: 5.77, at_least: true,
         statement: HyperLevelDB keeps over 5.8 times the share that LevelDB does.}

  - name: growth-hdd
    disk: a hard disk with ext4
    miniature:
      scale: 32
      least_write_buffer: 2M  # each flush costs full-size seeks
      settings: {disk_model: hdd, settle_timeout_s: 600}
    properties: *db-bench
    phases: *growing
    claims:
      kept-hyperleveldb: {measure: rate-kept, of: hyperleveldb, published: 0.62, statement: HyperLevelDB keeps 62% of its peak rate.}
      kept-leveldb: {measure: rate-kept, of: leveldb, published: 0.07, statement: LevelDB keeps 7%.}
      keeps-more:
        {measure: rate-kept, of: hyperleveldb, against: leveldb, published: 8.86,
         statement: HyperLevelDB keeps 8.9 times the share that LevelDB does.}
