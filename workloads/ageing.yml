title: Ageing
credit: >-
  A freshly loaded database is at its best. Here each run replaces half as many records as were loaded, at random, so
  the database keeps its number of records while its data turns over eight times.
systems: [lmdb, rocksdb, sqlite, wiredtiger]
properties:
  fieldlength: 1000
  insertorder: hashed
  requestdistribution: uniform
  readproportion: 0.5
  updateproportion: 0
  insertproportion: 0.25
  deleteproportion: 0.25
experiments:
  - name: turnover
    miniature: {scale: 10}
    phases:
      - load: 1m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
      - run: 2m
