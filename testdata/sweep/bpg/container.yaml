types: [proxmox_virtual_environment_container]

base:
  vm_id: "{vmid}"
  node_name: pve1
  unprivileged: true
  cpu.cores: 2
  memory.dedicated: 1024
  disk.datastore_id: local-lvm
  disk.size: 8
  network_interface.name: eth0
  initialization.hostname: ct-{vmid}
  initialization.ip_config.ipv4.address: dhcp
  operating_system.template_file_id: "nfs:vztmpl/a.tar.zst"
  operating_system.type: debian

uncovered:
  id: Terraform's own, which no file sets

cases:
  # The guest as a whole
  description: {to: {description: edited}}
  description-unset: {from: {description: first}, to: {description: null}}
  environment: {to: {environment_variables: {A: b}}}
  hook-script: {to: {hook_script_file_id: "nfs:snippets/a.sh"}}
  node: {to: {node_name: pve2}}
  os-template: {to: {operating_system.template_file_id: "nfs:vztmpl/b.tar.zst"}}
  os-type: {to: {operating_system.type: ubuntu}}
  pool-join: {to: {pool_id: pool-a}}
  pool-leave: {from: {pool_id: pool-a}, to: {pool_id: null}}
  protection: {to: {protection: true}}
  start-on-boot: {to: {start_on_boot: false}}
  startup: {to: {startup.order: 2, startup.up_delay: 5, startup.down_delay: 5}}
  startup-removed: {from: {startup.order: 2}, to: {startup: null}}
  tags: {to: {tags: [a, b]}}
  template: {to: {template: true}}
  timeouts: {to: {timeout_clone: 900, timeout_create: 900, timeout_delete: 900, timeout_start: 900, timeout_update: 900}}
  privileged: {to: {unprivileged: false}}
  vmid: {to: {vm_id: "{other_vmid}"}}
  vmid-unset: {to: {vm_id: null}}
  wait-ipv4: {to: {wait_for_ip.ipv4: true}}
  wait-ipv6: {from: {initialization.ip_config.ipv6.address: "fd00::2/64"}, to: {wait_for_ip.ipv6: true}}

  # Power and HA
  stop: {to: {started: false}}
  stop-and-memory: {to: {started: false, memory.dedicated: 2048}}
  start: {from: {started: false}, to: {started: true}}
  start-and-memory: {from: {started: false}, to: {started: true, memory.dedicated: 2048}}
  stopped-memory: {from: {started: false}, to: {memory.dedicated: 2048}}
  destroy: {destroy: true}
  destroy-protected: {from: {protection: true}, destroy: true}
  ha-destroy: {ha: started, destroy: true}
  ha-memory: {ha: started, to: {memory.dedicated: 2048}}

  # CPU, memory, console and features
  cores: {to: {cpu.cores: 4}}
  cpu-architecture: {to: {cpu.architecture: i386}}
  cpu-limit: {to: {cpu.limit: 1}}
  cpu-units: {to: {cpu.units: 200}}
  cpu-removed: {to: {cpu: null}}
  memory: {to: {memory.dedicated: 2048}}
  memory-unset: {to: {memory.dedicated: null}}
  memory-removed: {to: {memory: null}}
  memory-removed-at-default: {from: {memory.dedicated: 512}, to: {memory: null}}
  swap: {to: {memory.swap: 256}}
  console-off: {to: {console.enabled: false}}
  console-ttys: {to: {console.tty_count: 4}}
  console-type: {to: {console.type: shell}}
  console-removed: {from: {console.tty_count: 4}, to: {console: null}}
  feature-fuse: {to: {features.fuse: true}}
  feature-keyctl: {to: {features.keyctl: true}}
  feature-mknod: {to: {features.mknod: true}}
  feature-mount: {to: {features.mount: [nfs]}}
  feature-nesting: {to: {features.nesting: true}}
  features-removed: {from: {features.nesting: true}, to: {features: null}}

  # Disks and mount points
  disk-acl: {to: {disk.acl: true}}
  disk-move: {to: {disk.datastore_id: ceph}}
  disk-mount-options: {to: {disk.mount_options: [noatime]}}
  disk-quota: {to: {disk.quota: true}}
  disk-replicate: {to: {disk.replicate: true}}
  disk-grow: {to: {disk.size: 16}}
  disk-shrink: {to: {disk.size: 6}}
  disk-size-unset: {to: {disk.size: null}}
  mount-added: {to: &mount {mount_point.volume: local-lvm, mount_point.size: 4G, mount_point.path: /data}}
  mount-acl: {from: *mount, to: {mount_point.acl: true}}
  mount-backup: {from: *mount, to: {mount_point.backup: true}}
  mount-options: {from: *mount, to: {mount_point.mount_options: [noatime]}}
  mount-path: {from: *mount, to: {mount_point.path: /srv}}
  mount-quota: {from: *mount, to: {mount_point.quota: true}}
  mount-read-only: {from: *mount, to: {mount_point.read_only: true}}
  mount-replicate: {from: *mount, to: {mount_point.replicate: false}}
  mount-shared: {from: *mount, to: {mount_point.shared: true}}
  mount-grow: {from: *mount, to: {mount_point.size: 8G}}
  mount-move: {from: *mount, to: {mount_point.volume: ceph}}
  mount-removed: {from: *mount, to: {mount_point: null}}
  mount-second-added: {from: *mount, to: &second {mount_point.1.volume: local-lvm, mount_point.1.size: 2G, mount_point.1.path: /logs}}
  mount-first-removed: {from: {<<: [*mount, *second]}, to: {mount_point.0: null}}
  mount-kept-beside-memory: {from: *mount, to: {memory.dedicated: 2048}}
  mount-by-hand-then-tags: {live: {mp0: "ceph:vm-{vmid}-disk-5,mp=/extra,size=4G"}, to: {tags: [a]}}
  bind-mount-added: {to: &bind {mount_point.volume: /mnt/a, mount_point.path: /a}}
  bind-mount-source: {from: *bind, to: {mount_point.volume: /mnt/b}}

  # Devices and ID maps
  device-added: {to: &device {device_passthrough.path: /dev/net/tun}}
  device-read-only: {from: *device, to: {device_passthrough.deny_write: true}}
  device-owner: {from: *device, to: {device_passthrough.uid: 10, device_passthrough.gid: 10}}
  device-mode: {from: *device, to: {device_passthrough.mode: "0600"}}
  device-removed: {from: *device, to: {device_passthrough: null}}
  idmap: {to: {idmap.type: uid, idmap.container_id: 0, idmap.host_id: 100000, idmap.size: 65536}}

  # Network and identity
  nic-bridge: {to: {network_interface.bridge: vmbr1}}
  nic-disabled: {from: {network_interface.1.name: eth1}, to: {network_interface.1.enabled: false}}
  nic-firewall: {to: {network_interface.firewall: true}}
  nic-host-managed: {to: {network_interface.host_managed: true}}
  nic-mac: {to: {network_interface.mac_address: "BC:24:11:AA:00:02"}}
  nic-mtu: {to: {network_interface.mtu: 1400}}
  nic-name: {to: {network_interface.name: lan0}}
  nic-rate: {to: {network_interface.rate_limit: 10}}
  nic-vlan: {to: {network_interface.vlan_id: 20}}
  nic-added: {to: {network_interface.1.name: eth1}}
  nic-removed: {from: {network_interface.1.name: eth1}, to: {network_interface.1: null}}
  hostname: {to: {initialization.hostname: "renamed-{vmid}"}}
  entrypoint: {to: {initialization.entrypoint: /sbin/other}}
  dns-domain: {to: {initialization.dns.domain: example.org}}
  dns-server: {to: {initialization.dns.server: 10.9.0.1}}
  dns-servers: {to: {initialization.dns.servers: [10.9.0.1]}}
  dns-removed: {from: {initialization.dns.domain: example.org}, to: {initialization.dns: null}}
  ipv4: {to: {initialization.ip_config.ipv4.address: 10.9.0.3/24}}
  ipv4-gateway: {from: {initialization.ip_config.ipv4.address: 10.9.0.4/24}, to: {initialization.ip_config.ipv4.gateway: 10.9.0.1}}
  ipv6: {to: {initialization.ip_config.ipv6.address: "fd00::3/64"}}
  ipv6-gateway: {from: {initialization.ip_config.ipv6.address: "fd00::4/64"}, to: {initialization.ip_config.ipv6.gateway: "fd00::1"}}
  keys: {to: &keys {initialization.user_account.keys: [ssh-ed25519 AAAA a]}}
  keys-changed: {from: *keys, to: {initialization.user_account.keys: [ssh-ed25519 AAAA b]}}
  password: {from: *keys, to: {initialization.user_account.password: invented-one}}
  user-removed: {from: *keys, to: {initialization.user_account: null}}

  # Clones
  clone-source: {from: &clone {clone.vm_id: 9100, operating_system: null, disk: null}, to: {clone.vm_id: 9101}}
  clone-datastore: {from: *clone, to: {clone.datastore_id: local-lvm}}
  clone-full: {from: *clone, to: {clone.full: false}}
  clone-node: {from: *clone, to: {clone.node_name: pve1}}
  clone-tags: {from: *clone, to: {tags: [a]}}
  clone-memory: {from: *clone, to: {memory.dedicated: 2048}}
