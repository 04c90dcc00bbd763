types: [proxmox_lxc_guest]

base:
  guest_id: "{vmid}"
  name: ct-{vmid}
  target_node: pve1
  unprivileged: true
  password: simulated-guest-password
  template.storage: nfs
  template.file: a.tar.zst
  cpu.cores: 2
  memory: 1024
  root_mount.storage: local-lvm
  root_mount.size: 8G
  network.id: 0
  network.name: eth0
  network.bridge: vmbr0
  network.ipv4_dhcp: true

uncovered:
  id: Terraform's own, which no file sets
  network.ipv6_address: 3.0.2-rc07 rejects a valid address here
  network.ipv6_gateway: 3.0.2-rc07 rejects a valid address here
  mounts: Each slot has the fields of a mount block
  networks: Each slot has the fields of a network block

cases:
  labels:
    to: {name: "renamed-{vmid}", description: edited, tags: [a, b], start_at_node_boot: true, startup_shutdown.order: 2,
         startup_shutdown.startup_delay: 5, startup_shutdown.shutdown_timeout: 5}
  timeouts: {to: {timeouts.create: 9m, timeouts.default: 9m, timeouts.delete: 9m, timeouts.read: 9m, timeouts.update: 9m}}
  resources: {to: {cpu.cores: 4, cpu.limit: 2, cpu.units: 200, memory: 2048, swap: 256}}
  dns: {to: {dns.nameserver: [10.20.0.2], dns.searchdomain: example.test}}
  features:
    to: {features.unprivileged.nesting: true, features.unprivileged.fuse: true, features.unprivileged.keyctl: true,
         features.unprivileged.create_device_nodes: true}
  features-privileged:
    from: {unprivileged: null, privileged: true}
    to: {features.privileged.nesting: true, features.privileged.fuse: true, features.privileged.nfs: true, features.privileged.smb: true,
         features.privileged.create_device_nodes: true}
  pool: {to: {pool: pool-a}}
  node: {to: {target_node: pve2}}
  nodes: {to: {target_node: null, target_nodes: [pve2, pve3]}}
  os-template: {to: {template.file: b.tar.zst, template.storage: local}}
  earlier-pending: {pending: {tty: "4"}, to: {tags: [a]}}

  vmid: {to: {guest_id: "{other_vmid}"}}
  privileged: {to: {unprivileged: null, privileged: true}}
  unprivileged: {from: {unprivileged: null, privileged: true}, to: {unprivileged: true, privileged: null}}
  password: {to: {password: another-simulated-password}}
  keys: {to: {ssh_public_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ops}}
  clone: {to: {template: null, password: null, clone.id: 9100, clone.linked: true}}
  clone-by-name: {to: {template: null, password: null, clone.name: golden-ct}}
  destroy: {destroy: true}

  stop: {to: {power_state: stopped}}
  start: {from: {power_state: stopped}, to: {power_state: running, dns.searchdomain: example.test}}
  no-reboot-dns: {to: {automatic_reboot: false, automatic_reboot_severity: warning, dns.searchdomain: example.test}}
  no-reboot-stop: {to: {automatic_reboot: false, power_state: stopped}}

  nic:
    to: {network.name: eth1, network.bridge: vmbr1, network.firewall: false, network.connected: false, network.ipv4_dhcp: null,
         network.ipv4_address: 10.20.9.9/16, network.ipv4_gateway: 10.20.0.1,
         network.mac: "BC:24:11:AA:AA:01", network.mtu: 1400, network.rate_limit: 10, network.vlan_native: 20}
  nic-added:
    to: {network.1.id: 1, network.1.name: eth1, network.1.bridge: vmbr1, network.1.ipv6_dhcp: true,
         network.2.id: 2, network.2.name: eth2, network.2.bridge: vmbr1, network.2.slaac: true}
  nic-removed: {from: {network.1.id: 1, network.1.name: eth1, network.1.bridge: vmbr1}, to: {network.1: null}}
  nic-tree:
    from: {network: null, networks.net0.name: eth0, networks.net0.bridge: vmbr0, networks.net0.ipv4.address: 10.20.9.8/16}
    to: {networks.net0.bridge: vmbr1, networks.net0.ipv4.address: 10.20.9.7/16}

  root-grown: {to: {root_mount.size: 10G}}
  root-shrunk: {to: {root_mount.size: 4G}}
  root-moved: {to: {root_mount.storage: ceph}}
  root-options:
    to: {root_mount.acl: "true", root_mount.replicate: true, root_mount.options.discard: true,
         root_mount.options.lazy_time: true, root_mount.options.no_atime: true, root_mount.options.no_suid: true}

  mount-added:
    to: &one {mount.slot: mp0, mount.guest_path: /a, mount.storage: local-lvm, mount.size: 4G}
  mount-removed: {from: *one, to: {mount: null}}
  mount-grown: {from: *one, to: {mount.size: 8G}}
  mount-shrunk: {from: *one, to: {mount.size: 2G}}
  mount-moved: {from: *one, to: {mount.storage: ceph}}
  mount-slot: {from: *one, to: {mount.slot: mp3}}
  mount-path: {from: *one, to: {mount.guest_path: /b}}
  mount-to-bind: {from: *one, to: {mount.type: bind, mount.host_path: /srv/a, mount.storage: null, mount.size: null}}
  mount-options:
    from: *one
    to: {mount.acl: "true", mount.backup: false, mount.read_only: true, mount.replicate: false,
         mount.option_discard: true, mount.option_lazy_time: true, mount.option_no_atime: true, mount.option_no_device: true,
         mount.option_no_exec: true, mount.option_no_suid: true}
  quotas:
    from: {unprivileged: null, privileged: true, mount.slot: mp0, mount.guest_path: /a, mount.storage: local-lvm, mount.size: 4G}
    to: {root_mount.quota: true, mount.quota: true}
  mount-undeclared: {from: *one, live: {mp5: "local-lvm:vm-{vmid}-disk-7,mp=/b,size=4G"}, to: {tags: [a]}}
  tree-shrunk:
    from: &tree {mounts.mp1.data.guest_path: /a, mounts.mp1.data.storage: local-lvm, mounts.mp1.data.size: 4G}
    to: {mounts.mp1.data.size: 2G}
  tree-removed: {from: *tree, to: {mounts: null}}
  tree-bind-removed: {from: {mounts.mp1.bind.guest_path: /a, mounts.mp1.bind.host_path: /srv/a}, to: {mounts: null}}
