title: YCSB's core workloads
credit: Workloads A to F are by Cooper et al., "Benchmarking Cloud Serving Systems with YCSB", 2010.
workload: workloada  # for the load: ten fields of 100 bytes, in hashed order
experiments:
  - name: core
    miniature: {scale: 10, settings: {own_disk: false}}
    sweep:
      workload: [workloada, workloadb, workloadc, workloadd, workloade, workloadf]
    phases:
      - load: 1m
      - run: 1m
