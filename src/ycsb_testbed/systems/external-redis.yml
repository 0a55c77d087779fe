like: external
title: A running Redis
without_settings: [binding, ycsb_home, jars, volatile]
settings:
  server: {fixed_by_load: true}
requires:
  "(server or '').rpartition(':')[2].isdigit() and ':' in server": say where it listens, with --set server=HOST:PORT
binding: testbed.RespClient
classpath: []
properties:
  resp.host: "{{ server.rpartition(':')[0] }}"
  resp.port: "{{ server.rpartition(':')[2] }}"
  resp.server: redis
scans: false
