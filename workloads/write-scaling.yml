title: Write scaling
credit: >-
  After the HyperDex team's HyperLevelDB benchmarks. With 128-byte values it did 275,000 writes a second on one thread
  and over 350,000 on two, and on four was 2 to 4 times as fast as LevelDB, RocksDB and Basho's fork. As the database
  grew it kept 62% (hard disk) and 75% (SSD) of its peak rate, and LevelDB 7% and under 13%.
analogue: the original called the libraries directly, and here a network round trip is part of every write.
properties:
  fieldlength: 128
  insertorder: hashed
experiments:
  - name: writers
    miniature: {scale: 20}
    sweep:
      threadcount: [1, 2, 4]
    phases:
      - load: 10m
