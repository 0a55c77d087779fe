---
# The commits that Symas Corp.'s HyperDex benchmark (2013) says it measured. It states none for Replicant.
hyperdex-lmdb:
  HyperDex: "8af7e0180d8dce857b6d0ac7977ee51bc14fd456"
  LMDB: "2cc2574d84686d2e2556e86f78a962bd593af19c"
hyperdex-hyperleveldb:
  HyperDex: "968c7cc333c7000c14637958ccfc5f28f6dbc9ae"
  HyperLevelDB: "0e4446225cd99942ce452973663b41d100d0730b"
