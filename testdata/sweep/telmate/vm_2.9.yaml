types: [proxmox_vm_qemu]
before: 3.0.1-rc1
pve8_before: 3.0.2-rc04
numeric_memory: true

base:
  vmid: "{vmid}"
  name: vm-{vmid}
  target_node: pve1
  clone: golden
  clone_wait: 0
  additional_wait: 0
  define_connection_info: false
  agent: 1
  qemu_os: l26
  cores: 2
  memory: 2048
  ipconfig0: ip=dhcp
  network.model: virtio
  network.bridge: vmbr0
  disk.type: scsi
  disk.size: 20G
  disk.storage: local-lvm

uncovered:
  id: Terraform's own, which no file sets
  hagroup: The simulator has no HA groups
  define_connection_info: With the agent on, it waits minutes for an address
  disk.slot: Only reported, though it can be written
  disk.file: Only reported, though it can be written
  disk.media: Only reported, though it can be written
  disk_gb: &deprecated Deprecated, and the review says unknown
  disk.storage_type: *deprecated
  storage: *deprecated
  storage_type: *deprecated
  nic: *deprecated
  bridge: *deprecated
  vlan: *deprecated
  mac: *deprecated

cases:
  labels: {to: {name: "renamed-{vmid}", desc: edited, tags: "a;b", onboot: true, startup: order=2}}
  provider-only:
    to: {additional_wait: 1, clone_wait: 1, ci_wait: 1, force_create: true, oncreate: false, preprovision: false,
         guest_agent_ready_timeout: 5, ssh_forward_ip: 192.0.2.1, ssh_private_key: none, timeouts.create: 9m, timeouts.default: 9m,
         timeouts.delete: 9m, timeouts.read: 9m, timeouts.update: 9m}
  left-pending: {to: {args: -no-hpet, tablet: false, cloudinit_cdrom_storage: local-lvm}}
  earlier-pending: {pending: {keyboard: de}, to: {tags: a}}
  pool: {to: {pool: pool-a}}
  node: {to: {target_node: pve2}}
  ha: {to: {hastate: started}}
  hardware: {to: {agent: 0, bios: ovmf, boot: order=scsi0;net0, bootdisk: scsi0, kvm: false, machine: q35, qemu_os: win11, scsihw: pvscsi}}
  os-type: {to: {os_type: cloud-init}}
  hotplug: {to: {hotplug: "disk,network"}}
  no-reboot: {to: {automatic_reboot: false, memory: 4096}}

  vmid: {to: {vmid: "{other_vmid}"}}
  clone: {to: {clone: silver, full_clone: false}}
  iso: {to: {clone: null, iso: "nfs:iso/a.iso"}}
  pxe: {to: {clone: null, pxe: true, boot: order=net0}}
  provisioning: {to: {cicustom: "user=nfs:snippets/a.yaml", force_recreate_on_change_of: a, os_network_config: a, ssh_user: ops}}
  destroy: {destroy: true}

  cores: {to: {cores: 4, sockets: 2, vcpus: 2}}
  cores-hotplug: {from: {hotplug: "disk,network,cpu"}, to: {cores: 4}}
  cpu-type: {to: {cpu: kvm64}}
  numa: {to: {numa: true}}
  memory: {to: {memory: 4096}}
  memory-hotplug: {from: {hotplug: "disk,network,memory"}, to: {memory: 4096}}
  balloon: {from: {balloon: 512}, to: {balloon: 1024}}

  addresses:
    to: {ipconfig0: ip=10.20.9.9/16, ipconfig1: ip=dhcp, ipconfig2: ip=dhcp, ipconfig3: ip=dhcp, ipconfig4: ip=dhcp, ipconfig5: ip=dhcp,
         ipconfig6: ip=dhcp, ipconfig7: ip=dhcp, ipconfig8: ip=dhcp, ipconfig9: ip=dhcp, ipconfig10: ip=dhcp, ipconfig11: ip=dhcp,
         ipconfig12: ip=dhcp, ipconfig13: ip=dhcp, ipconfig14: ip=dhcp, ipconfig15: ip=dhcp}
  account: {to: {ciuser: ops, cipassword: simulated-guest-password, nameserver: 10.20.0.2, searchdomain: example.test}}
  keys: {to: {sshkeys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ops}}

  nic:
    to: {network.bridge: vmbr1, network.tag: 20, network.firewall: true, network.link_down: true, network.rate: 10, network.model: e1000,
         network.macaddr: "BC:24:11:AA:AA:01", network.mtu: 1400, network.queues: 2}
  nic-model-cold: {from: {hotplug: disk}, to: {network.model: e1000}}
  nic-added: {to: {network.1.model: virtio, network.1.bridge: vmbr1}}
  nic-added-cold: {from: {hotplug: disk}, to: {network.1.model: virtio, network.1.bridge: vmbr1}}
  display: {to: {vga.type: qxl, vga.memory: 32}}
  serial: {to: {serial.id: 0, serial.type: socket}}
  hostpci: {to: {hostpci.host: "0000:01:00.0", hostpci.pcie: 0, hostpci.rombar: 1}}
  usb: {to: {usb.host: "1234:5678", usb.usb3: true}}

  disk-grown: {to: {disk.size: 30G}}
  disk-shrunk: {to: {disk.size: 10G}}
  disk-added: {to: &second {disk.1.type: scsi, disk.1.size: 8G, disk.1.storage: local-lvm}}
  disk-added-cold: {from: {hotplug: network}, to: *second}
  disk-removed: {from: *second, to: {disk.1: null}}
  disk-moved: {to: {disk.storage: ceph}}
  disk-bus: {from: *second, to: {disk.1.type: virtio}}
  disk-volume: {from: *second, to: {disk.1.volume: "local-lvm:vm-{vmid}-disk-9"}}
  disk-cache: {to: {disk.cache: writeback, disk.discard: "on", disk.iothread: 1, disk.ssd: 1}}
  disk-options:
    to: {disk.aio: native, disk.backup: false, disk.replicate: 1, disk.format: raw, disk.mbps: 100, disk.mbps_rd: 100, disk.mbps_rd_max: 200,
         disk.mbps_wr: 100, disk.mbps_wr_max: 200, disk.iops: 100, disk.iops_max: 200, disk.iops_max_length: 5, disk.iops_rd: 100,
         disk.iops_rd_max: 200, disk.iops_rd_max_length: 5, disk.iops_wr: 100, disk.iops_wr_max: 200, disk.iops_wr_max_length: 5}
  disk-undeclared: {live: {scsi1: "ceph:vm-{vmid}-disk-7,size=100G"}, to: {tags: a}}
