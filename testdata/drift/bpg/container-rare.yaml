declared:
  from: {cpu.units: 200, environment_variables: {A: b, C: d}, initialization.entrypoint: /sbin/one, initialization.dns.server: 192.0.2.53}
  changes:
    units-deleted: {cpuunits: ""}
    environment: {env: A=other}
    environment-reordered: {env: "C=d\0A=b"}
    environment-deleted: {env: ""}
    entrypoint: {entrypoint: /sbin/two}
    dns: {nameserver: 192.0.2.54}
unset:
  changes:
    environment: {env: A=b}
    entrypoint: {entrypoint: /sbin/two}
    idmap: {idmap0: u 0 100000 65536, idmap1: g 0 100000 65536}
    privileged: {unprivileged: ""}
accepted:
  to: {idmap.type: uid, idmap.container_id: 0, idmap.host_id: 100000, idmap.size: 65536}
  changes:
    idmap: {idmap0: u 0 100000 65536}
