title: Value sizes
credit: >-
  After the LmdbJava benchmark of July 2016. With 100-byte values LevelDB and RocksDB took 2.9% more space than a flat
  array, and LMDB 65%. One byte past its page boundary took LMDB from 2.75 to 4.13 GB. For random writes LMDB was
  slowest up to 4,080 bytes, and fastest from 8,176.
analogue: the original called the libraries directly with 4-byte keys, and YCSB's keys have up to 23 bytes.
properties:
  insertorder: hashed
  requestdistribution: uniform
  readproportion: 1
  updateproportion: 0
experiments:
  - name: sizes
    miniature: {scale: 10}
    sweep:
      # With its key and field name, a record leaves LMDB's leaf page between the third size and the fourth.
      fieldlength: [100, 1000, 1980, 2026, 4000, 8096, 16288]
    phases:
      - load: 1m
      - run: 1m
