types: [proxmox_lxc]
pve8_before: 3.0.2-rc04

base:
  vmid: "{vmid}"
  hostname: ct-{vmid}
  target_node: pve1
  ostemplate: "nfs:vztmpl/a.tar.zst"
  unprivileged: true
  start: true
  cores: 2
  memory: 1024
  rootfs.storage: local-lvm
  rootfs.size: 8G
  network.name: eth0
  network.bridge: vmbr0
  network.ip: dhcp

uncovered:
  id: Terraform's own, which no file sets
  hagroup: The simulator has no HA groups
  lock: A locked container refuses every later call
  template: Proxmox makes a template by another call, so the review says unknown
  network.id: Only reported, though it can be written
  network.type: It has one value
  restore: The simulator restores no archive
  mountpoint.volume: The provider detaches the mount point and crashes, which would spoil the other cases
  mountpoint.file: Only reported, though it can be written

cases:
  labels: {to: {hostname: "renamed-{vmid}", description: edited, tags: "a;b", onboot: true, startup: order=2, protection: true}}
  hook-script: {to: {hookscript: "nfs:snippets/a.sh"}}
  creation-only:
    to: {bwlimit: 10, force: true, full: true, ignore_unpack_errors: true, unique: true,
         timeouts.create: 9m, timeouts.default: 9m, timeouts.delete: 9m, timeouts.read: 9m, timeouts.update: 9m}
  resources: {to: {cores: 4, cpulimit: 2, cpuunits: 200, memory: 2048, swap: 512}}
  console: {to: {arch: i386, cmode: shell, console: false, tty: 1, ostype: ubuntu}}
  dns: {to: {nameserver: 10.20.0.2, searchdomain: example.test}}
  features: {to: {features.nesting: true, features.fuse: true, features.keyctl: true, features.mknod: true, features.mount: nfs}}
  pool: {to: {pool: pool-a}}
  node: {to: {target_node: pve2}}
  privileged: {to: {unprivileged: false}}
  earlier-pending: {pending: {tty: "4"}, to: {tags: a}}

  vmid: {to: {vmid: "{other_vmid}"}}
  os-template: {to: {ostemplate: "nfs:vztmpl/b.tar.zst"}}
  clone: {since: 3.0.1-rc7, to: {ostemplate: null, clone: golden-ct, clone_storage: local-lvm, full: true}}
  clone-by-vmid: {before: 3.0.1-rc7, to: {ostemplate: null, clone: "9100", clone_storage: local-lvm, full: true}}
  password: {to: {password: simulated-guest-password}}
  keys: {to: {ssh_public_keys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ops}}
  destroy: {destroy: true}
  destroy-protected: {from: {protection: true}, destroy: true}

  stop: {to: {start: false}}
  start: {from: {start: false}, to: {start: true}}
  ha-stopped: {from: {hastate: started}, to: {hastate: stopped}}

  nic:
    to: {network.name: eth1, network.bridge: vmbr1, network.firewall: true, network.ip: 10.20.9.9/16, network.gw: 10.20.0.1,
         network.ip6: "fd00::2/64", network.gw6: "fd00::1", network.hwaddr: "BC:24:11:AA:AA:01", network.mtu: 1400, network.rate: 10,
         network.tag: 20, network.trunks: "30;40"}
  nic-added: {to: {network.1.name: eth1, network.1.bridge: vmbr1}}
  nic-removed: {from: {network.1.name: eth1, network.1.bridge: vmbr1}, to: {network.1: null}}

  root-grown: {to: {rootfs.size: 10G}}
  root-shrunk: {to: {rootfs.size: 4G}}
  root-grown-protected: {from: {protection: true}, to: {rootfs.size: 10G}}
  root-moved: {to: {rootfs.storage: ceph}}
  root-options: {to: {rootfs.acl: true, rootfs.quota: true, rootfs.replicate: true, rootfs.ro: true, rootfs.shared: true}}

  mount-added:
    to: &one {mountpoint.key: a, mountpoint.slot: 0, mountpoint.mp: /a, mountpoint.storage: local-lvm, mountpoint.size: 4G}
  mount-added-over-another: {live: {mp0: "local-lvm:vm-{vmid}-disk-7,mp=/a,size=4G"}, to: *one}
  mount-removed: {from: *one, to: {mountpoint: null}}
  mount-grown: {from: *one, to: {mountpoint.size: 8G}}
  mount-shrunk: {from: *one, to: {mountpoint.size: 2G}}
  mount-moved: {from: *one, to: {mountpoint.storage: ceph}}
  mount-key: {from: *one, to: {mountpoint.key: b}}
  mount-slot: {from: *one, to: {mountpoint.slot: 3}}
  mount-options:
    from: *one
    to: {mountpoint.mp: /b, mountpoint.acl: true, mountpoint.backup: true, mountpoint.quota: true, mountpoint.replicate: true,
         mountpoint.shared: true}
  mount-last-removed:
    from: &two {mountpoint.0.key: a, mountpoint.0.slot: 0, mountpoint.0.mp: /a, mountpoint.0.storage: local-lvm, mountpoint.0.size: 4G,
                mountpoint.1.key: b, mountpoint.1.slot: 1, mountpoint.1.mp: /b, mountpoint.1.storage: local-lvm, mountpoint.1.size: 4G}
    to: {mountpoint.1: null}
