title: Durability
systems: [lmdb, leveldb, rocksdb]
workload: workloada
# A power cut needs a loop device, so the runs get one too.
settings: {own_disk: true}
experiments:
  - name: levels
    miniature: {scale: 10}
    sweep:
      durability: [kill, flush]
    phases:
      - load: 200k
      - {duration: 10s, repeats: 3}
      - {crash: kill, times: 3}
      - {crash: power, times: 5}
