like: external
title: A running SQL server
without_settings: [binding, ycsb_home, volatile]
settings:
  url: {fixed_by_load: true}
requires:
  "(url or '').startswith('jdbc:')": say where it listens, as in --set url=jdbc:postgresql://HOST/DATABASE
binding: testbed.JdbcClient
maven_profile: postgresql
properties: {jdbc.url: "{{ url }}"}
