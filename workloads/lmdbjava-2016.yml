title: LmdbJava benchmark, July 2016
credit: Published figures by the LmdbJava project, from its benchmark of embedded stores of 10 July 2016.
systems: [lmdbjava, lmdbjni, lwjgl-lmdb, leveldbjni, rocksdbjni, xodus, mvstore, mapdb, chronicle-map]
in_memory: true
# A stored value is 8 or 9 bytes longer than its field. So each fieldlength here is that much under the published size.
properties:
  keybytes: 4
  insertorder: hashed
  threadcount: 1
  requestdistribution: uniform
  readproportion: 1
  updateproportion: 0
settings:
  own_disk: false  # so that a --workdir on tmpfs is used as it is
  write_buffer: 4M  # the original left it at both libraries' default of the time
  chronicle-map.entries: 1m  # and sized this map for just its records
  cache: 512M  # of Xodus and MVStore: enough for all their records, as in the original
departures:
  - "Versions: the stores are today's, but for LMDB JNI and LevelDB JNI, whose last releases the original had."
  - >-
    Batches: the original wrote LMDB in one transaction, LevelDB and RocksDB a million records at a time, and Xodus a
    thousand. Here all have one size of batch.
  - "MVStore: it commits in the background here, and keeps the pages that each commit replaces. The original committed once."
  - "Flush: a load's time includes flushing the store's files, which costs nothing only on tmpfs."
  - "Harness: YCSB makes each key and value, and gets a copy of each value. That adds the same time to every store."
  - "Reads: they draw keys at random for a fixed time, where the original read each key once, in the order of its writes."
experiments:
  - name: 100b-batched
    disk: tmpfs
    miniature: &whole {scale: 1, least_write_buffer: 4M}
    properties: {fieldlength: 92}
    phases:
      - load: 1m
        properties: {writebatch: 1000}
        without: [mvstore, mapdb, chronicle-map]
      - duration: 3s
      - &forward
        duration: 3s
        workload: walk-forward
        properties: &no-reads {readproportion: 0}
        without: chronicle-map
      - &backward
        duration: 3s
        workload: walk-backward
        properties: *no-reads
        without: chronicle-map
    claims:
      space-leveldb: {measure: overhead, of: leveldbjni, published: 0.029, statement: LevelDB takes 2.9% more space than a flat array.}
      space-rocksdb: {measure: overhead, of: rocksdbjni, published: 0.029, statement: RocksDB takes 2.9% more.}
      space-lmdb: {measure: overhead, of: lmdbjava, published: 0.65, statement: LMDB takes 65% more.}
      space-xodus: {measure: overhead, of: xodus, published: 3.55, statement: Xodus takes 355% more.}
      space-lmdb-leveldb:
        {measure: space, of: lmdbjava, against: leveldbjni, published: 1.6, statement: LMDB takes 1.6 times the space of LevelDB.}
      reads:
        {measure: speed, phase: run, of: lmdbjava, against: &batching [leveldbjni, rocksdbjni, xodus], published: 1, at_least: true,
         statement: LMDB reads by key fastest.}
      forward:
        {measure: speed, phase: run, turn: 2, of: lmdbjava, against: *batching, published: 1, at_least: true,
         statement: LMDB walks forward fastest.}
      backward:
        {measure: speed, phase: run, turn: 3, of: lmdbjava, against: *batching, published: 1, at_least: true,
         statement: LMDB walks backward fastest.}

  - name: 100b-unbatched  # for the stores that have no batches, with LMDB beside them
    disk: tmpfs
    miniature: *whole
    properties: {fieldlength: 92}
    phases:
      - load: 1m
        without: [lmdbjni, lwjgl-lmdb, leveldbjni, rocksdbjni, xodus]
      - duration: 3s
      - *forward
      - *backward
    claims:
      space-mvstore: {measure: overhead, of: mvstore, published: 0.047, statement: MVStore takes 4.7% more space than a flat array.}
      space-chronicle-map: {measure: overhead, of: chronicle-map, published: 0.123, statement: Chronicle Map takes 12.3% more.}
      space-mapdb: {measure: overhead, of: mapdb, published: 0.139, statement: MapDB takes 13.9% more.}
      reads:
        {measure: speed, phase: run, of: lmdbjava, against: [mvstore, mapdb, chronicle-map], published: 1, at_least: true,
         statement: LMDB reads by key fastest.}
      forward:
        {measure: speed, phase: run, turn: 2, of: lmdbjava, against: [mvstore, mapdb], published: 1, at_least: true,
         statement: LMDB walks forward fastest.}
      backward:
        {measure: speed, phase: run, turn: 3, of: lmdbjava, against: [mvstore, mapdb], published: 1, at_least: true,
         statement: LMDB walks backward fastest.}

  - name: page-step
    disk: tmpfs
    miniature: {scale: 10, least_write_buffer: 4M}
    sweep:
      fieldlength: [2017, 2018]
    phases:
      - load: 1m
        properties: {writebatch: 1000}
        without: &all-but-three [lmdbjni, lwjgl-lmdb, xodus, mvstore, mapdb, chronicle-map]
    claims:
      step:
        {measure: space, of: lmdbjava, at: {fieldlength: 2018}, against_at: {fieldlength: 2017}, published: 1.5,
         statement: "Growing a value from 2,026 to 2,027 bytes takes LMDB from 2.75 to 4.13 GB."}

  - name: large-values  # at full size it needs 256 GB of memory
    disk: tmpfs
    miniature: {scale: 100, least_write_buffer: 4M}
    sweep:
      fieldlength: [2017, 4071, 8167, 16359]
    phases:
      - load: 10m
        properties: {writebatch: 3000}  # about the most that the largest values allow
        without: *all-but-three
      - duration: 3s
    claims:
      writes-2k-leveldb:
        {measure: speed, of: lmdbjava, against: leveldbjni, at: &2k {fieldlength: 2017}, published: 0.589,
         statement: "At 2,026 bytes LMDB writes slower than LevelDB: 146 s against 86."}
      writes-2k-rocksdb:
        {measure: speed, of: lmdbjava, against: rocksdbjni, at: *2k, published: 0.404,
         statement: "At 2,026 bytes LMDB writes slower than RocksDB: 146 s against 59."}
      writes-4k-leveldb:
        {measure: speed, of: lmdbjava, against: leveldbjni, at: &4k {fieldlength: 4071}, published: 0.925,
         statement: "At 4,080 bytes LMDB writes slower than LevelDB: 159 s against 147."}
      writes-4k-rocksdb:
        {measure: speed, of: lmdbjava, against: rocksdbjni, at: *4k, published: 0.730,
         statement: "At 4,080 bytes LMDB writes slower than RocksDB: 159 s against 116."}
      writes-8k-leveldb:
        {measure: speed, of: lmdbjava, against: leveldbjni, at: &8k {fieldlength: 8167}, published: 1.473,
         statement: "At 8,176 bytes LMDB writes faster than LevelDB: 182 s against 268."}
      writes-8k-rocksdb:
        {measure: speed, of: lmdbjava, against: rocksdbjni, at: *8k, published: 1.055,
         statement: "At 8,176 bytes LMDB writes faster than RocksDB: 182 s against 192."}
      writes-16k-leveldb:
        {measure: speed, of: lmdbjava, against: leveldbjni, at: &16k {fieldlength: 16359}, published: 2.336,
         statement: "At 16,368 bytes LMDB writes faster than LevelDB: 214 s against 500."}
      writes-16k-rocksdb:
        {measure: speed, of: lmdbjava, against: rocksdbjni, at: *16k, published: 1.673,
         statement: "At 16,368 bytes LMDB writes faster than RocksDB: 214 s against 358."}
      reads-2k:
        {measure: speed, phase: run, of: lmdbjava, against: &lsms [leveldbjni, rocksdbjni], at: *2k, published: 1, at_least: true,
         statement: "At 2,026 bytes LMDB reads fastest."}
      reads-4k:
        {measure: speed, phase: run, of: lmdbjava, against: *lsms, at: *4k, published: 1, at_least: true,
         statement: "At 4,080 bytes LMDB reads fastest."}
      reads-8k:
        {measure: speed, phase: run, of: lmdbjava, against: *lsms, at: *8k, published: 1, at_least: true,
         statement: "At 8,176 bytes LMDB reads fastest."}
      reads-16k:
        {measure: speed, phase: run, of: lmdbjava, against: *lsms, at: *16k, published: 1, at_least: true,
         statement: "At 16,368 bytes LMDB reads fastest."}
