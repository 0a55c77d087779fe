like: leveldbjni
title: RocksJava (in-process)
binding: testbed.RocksDbJniClient
maven_profile: rocksdbjni
requires:
  "write_buffer >= 65536": the write buffer cannot be under 64K. Use a smaller --scale
# advise_random_on_open is on by default.
uses_read_ahead: false
durability: {kill: {}}
