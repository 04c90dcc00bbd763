types: [proxmox_vm_qemu]
pve8_before: 3.0.2-rc04
since: 3.0.1-rc1

base:
  vmid: "{vmid}"
  name: vm-{vmid}
  target_node: pve1
  clone: golden
  clone_wait: 0
  additional_wait: 0
  define_connection_info: false
  agent: 1
  cores: 2
  memory: 2048
  ipconfig0: ip=dhcp
  network.id: 0
  network.model: virtio
  network.bridge: vmbr0
  disks.scsi.scsi0.disk.size: 20G
  disks.scsi.scsi0.disk.storage: local-lvm
  disks.ide.ide2.cloudinit.storage: local-lvm

uncovered:
  id: Terraform's own, which no file sets
  disks: Each slot has the fields of a disk block. The cases change each kind of drive, on each bus.
  pcis: Each slot has the fields of a pci block
  usbs: Each slot has the fields of a usb block
  cpu.flags: They are all written to one option
  hagroup: The simulator has no HA groups
  disk.passthrough: &crash 3.0.1-rc8 crashes when it reads such a block back, so only later releases run the case
  disk.disk_file: *crash
  usb.host: The older name of device_id and port_id

cases:
  # The VM as a whole
  labels: {to: {name: "renamed-{vmid}", desc: edited, tags: "a;b", onboot: true, startup: order=2, protection: true}}
  labels-newer:
    to: {description: edited, start_at_node_boot: true, startup_shutdown.order: 2, startup_shutdown.startup_delay: 5,
         startup_shutdown.shutdown_timeout: 5}
  labels-unset: {from: {desc: first, tags: a, onboot: true}, to: {desc: null, tags: null, onboot: null}}
  provider-only:
    to: {additional_wait: 1, clone_wait: 1, ci_wait: 1, agent_timeout: 5, force_create: true, skip_ipv6: true,
         ssh_forward_ip: 192.0.2.1, ssh_private_key: none, timeouts.create: 9m, timeouts.default: 9m,
         timeouts.delete: 9m, timeouts.read: 9m, timeouts.update: 9m}
  connection-info: {from: {agent: 0}, to: {define_connection_info: true, skip_ipv4: true}}
  pool: {to: {pool: pool-a}}
  node: {to: {target_node: pve2}}
  nodes: {from: {target_node: null, target_nodes: [pve1]}, to: {target_nodes: [pve2]}}
  node-with-device: {from: {pci.id: "0", pci.raw_id: "0000:01:00.0"}, to: {target_node: pve2}}
  args: {to: {args: -no-hpet}}
  agent: {to: {agent: 0}}
  bios: {to: {bios: ovmf}}
  boot: {to: {boot: order=scsi0;net0, bootdisk: scsi0}}
  kvm: {to: {kvm: false}}
  machine: {to: {machine: q35}}
  os-type: {to: {os_type: cloud-init}}
  qemu-os: {to: {qemu_os: win11}}
  scsihw: {to: {scsihw: virtio-scsi-single}}
  smbios:
    to: {smbios.family: a, smbios.manufacturer: a, smbios.product: a, smbios.serial: a, smbios.sku: a, smbios.version: a,
         smbios.uuid: 5b710d2f-4ea2-4d49-9eaa-c18392a5f734}
  hotplug: {to: {hotplug: "disk,network"}}
  hotplug-memory: {to: {hotplug: "disk,network,usb,memory"}}
  tablet: {to: {tablet: false}}
  tablet-cold: {from: {hotplug: disk}, to: {tablet: false}}

  # Replacement
  vmid: {to: {vmid: "{other_vmid}"}}
  clone: {to: {clone: silver}}
  clone-id: {to: {clone: null, clone_id: 9001, full_clone: false}}
  pxe: {to: {clone: null, pxe: true, boot: order=net0}}
  cicustom: {to: {cicustom: "user=nfs:snippets/a.yaml"}}
  provisioning: {to: {force_recreate_on_change_of: a, os_network_config: a, ssh_user: ops}}
  efi: {to: {efidisk.storage: local-lvm, efidisk.efitype: 4m, efidisk.pre_enrolled_keys: true}}
  tpm: {to: {tpm_state.storage: local-lvm, tpm_state.version: v2.0}}
  destroy: {destroy: true}
  destroy-protected: {from: {protection: true}, destroy: true}

  # Power
  stop: {to: {vm_state: stopped}}
  start: {from: {vm_state: stopped}, to: {vm_state: running, memory: 4096}}
  stopped-memory: {from: {vm_state: stopped}, to: {memory: 4096}}
  ha-started: {to: {hastate: started}}
  ha-stopped: {from: {hastate: started}, to: {hastate: stopped}}
  no-reboot-memory: {to: {automatic_reboot: false, memory: 4096}}
  no-reboot-address: {from: {automatic_reboot: false}, to: {ipconfig0: ip=10.20.9.9/16}}
  no-reboot-warning: {to: {automatic_reboot: false, automatic_reboot_severity: warning, memory: 4096}}

  # What Proxmox already has
  earlier-pending: {pending: {keyboard: de}, to: {tags: a}}
  earlier-pending-no-reboot: {from: {automatic_reboot: false}, pending: {keyboard: de}, to: {tags: a}}
  unset-options: {live: {kvm: "", bios: ""}, to: {tags: a}}
  hotplug-off-by-hand: {live: {hotplug: "0"}, to: {network.1.id: 1, network.1.model: virtio, network.1.bridge: vmbr1}}
  display-by-hand: {from: {vga.type: std}, live: {vga: qxl}, to: {tags: a}}

  # CPU and memory
  cores: {to: {cores: 4}}
  cores-hotplug: {from: {hotplug: "disk,network,cpu"}, to: {cores: 4}}
  sockets: {to: {sockets: 2}}
  numa: {to: {numa: true}}
  cpu-type: {to: {cpu_type: kvm64}}
  cpu-type-older: {before: 3.0.1-rc9, to: {cpu: kvm64}}
  vcpus: {to: {vcpus: 1}}
  vcpus-hotplug: {from: {hotplug: "disk,network,cpu", vcpus: 1}, to: {vcpus: 2}}
  cpu-block-same: {to: {cores: null, cpu.cores: 2}}
  cpu-block:
    from: {cores: null, cpu.cores: 2}
    to: {cpu.cores: 4, cpu.sockets: 2, cpu.type: kvm64, cpu.numa: true, cpu.vcores: 2}
  cpu-affinity: {from: {cores: null, cpu.cores: 2}, to: {cpu.affinity: 0-1}}
  cpu-flag: {from: {cores: null, cpu.cores: 2}, to: {cpu.flags.aes: "on"}}
  cpu-shares: {from: {cores: null, cpu.cores: 2}, to: {cpu.limit: 1, cpu.units: 200}}
  memory: {to: {memory: 4096}}
  memory-unset: {to: {memory: null}}
  memory-hotplug: {from: {hotplug: "disk,network,memory", numa: true}, to: {memory: 4096}}
  balloon-on: {to: {balloon: 1024}}
  balloon-changed: {from: {balloon: 512}, to: {balloon: 1024}}

  # Cloud-init
  address: {to: {ipconfig0: "ip=10.20.9.9/16,gw=10.20.0.1"}}
  more-addresses:
    to: {ipconfig1: ip=dhcp, ipconfig2: ip=dhcp, ipconfig3: ip=dhcp, ipconfig4: ip=dhcp, ipconfig5: ip=dhcp, ipconfig6: ip=dhcp,
         ipconfig7: ip=dhcp, ipconfig8: ip=dhcp, ipconfig9: ip=dhcp, ipconfig10: ip=dhcp, ipconfig11: ip=dhcp, ipconfig12: ip=dhcp,
         ipconfig13: ip=dhcp, ipconfig14: ip=dhcp, ipconfig15: ip=dhcp}
  user: {to: {ciuser: ops}}
  password: {to: {cipassword: simulated-guest-password}}
  dns: {to: {nameserver: 10.20.0.2}}
  domain: {to: {searchdomain: example.test}}
  keys: {to: {sshkeys: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl ops}}
  upgrade-on: {to: {ciupgrade: true}}
  upgrade-off: {from: {ciupgrade: true}, to: {ciupgrade: false}}

  # Network
  nic-options: {to: {network.bridge: vmbr1, network.tag: 20, network.firewall: true, network.link_down: true, network.rate: 10}}
  nic-options-cold: {from: {hotplug: disk}, to: {network.bridge: vmbr1, network.tag: 20}}
  nic-replug: {to: {network.macaddr: "BC:24:11:AA:AA:01", network.mtu: 1400, network.queues: 2}}
  nic-model-cold: {from: {hotplug: disk}, to: {network.model: e1000}}
  nic-mtu-cold: {from: {hotplug: disk}, to: {network.mtu: 1400}}
  nic-added: {to: {network.1.id: 1, network.1.model: virtio, network.1.bridge: vmbr1}}
  nic-added-cold: {from: {hotplug: disk}, to: {network.1.id: 1, network.1.model: virtio, network.1.bridge: vmbr1}}
  nic-removed: {from: {network.1.id: 1, network.1.model: virtio, network.1.bridge: vmbr1}, to: {network.1: null}}
  nic-renumbered: {to: {network.id: 1}}

  # Other devices
  display: {to: {vga.type: qxl, vga.memory: 32}}
  serial: {to: {serial.id: 0, serial.type: socket}}
  rng: {to: {rng.source: /dev/random, rng.limit: 512, rng.period: 500}}
  hostpci: {to: {hostpci.host: "0000:01:00.0", hostpci.pcie: 0, hostpci.rombar: 1}}
  pci:
    to: {pci.id: "0", pci.raw_id: "0000:01:00.0", pci.pcie: false, pci.primary_gpu: true, pci.rombar: false, pci.mdev: a,
         pci.device_id: "0x1234", pci.vendor_id: "0x1234", pci.sub_device_id: "0x1234", pci.sub_vendor_id: "0x1234"}
  pci-mapped: {to: {pci.id: "0", pci.mapping_id: gpu}}
  pci-tree: {to: {pcis.pci1.mapping.mapping_id: gpu}}
  usb: {to: {usb.id: 0, usb.device_id: "1234:5678", usb.usb3: true, usb.1.id: 1, usb.1.port_id: 1-2, usb.2.id: 2, usb.2.mapping_id: key}}
  usb-tree: {to: {usbs.usb0.device.device_id: "1234:5678"}}
  usb-old-system: {from: {qemu_os: other}, to: {usbs.usb0.device.device_id: "1234:5678"}}

  # The disks tree
  tree-grown: {to: {disks.scsi.scsi0.disk.size: 30G}}
  tree-same-size: {to: {disks.scsi.scsi0.disk.size: "20", tags: a}}
  tree-boot-disk-shrunk: {to: {disks.scsi.scsi0.disk.size: 10G}}
  tree-shrunk:
    from: &second {disks.scsi.scsi1.disk.size: 8G, disks.scsi.scsi1.disk.storage: local-lvm}
    to: {disks.scsi.scsi1.disk.size: 4G}
  tree-shrunk-sata:
    from: &sata {disks.sata.sata0.disk.size: 8G, disks.sata.sata0.disk.storage: local-lvm}
    to: {disks.sata.sata0.disk.size: 4G}
  tree-moved: {to: {disks.scsi.scsi0.disk.storage: ceph}}
  tree-added: {to: {disks.virtio.virtio1.disk.size: 8G, disks.virtio.virtio1.disk.storage: ceph}}
  tree-added-sata: {to: *sata}
  tree-added-cold: {from: {hotplug: network}, to: *second}
  tree-removed: {from: *second, to: {disks.scsi.scsi1: null}}
  tree-removed-sata: {from: *sata, to: {disks.sata: null}}
  tree-removed-protected:
    from: {protection: true, disks.scsi.scsi1.disk.size: 8G, disks.scsi.scsi1.disk.storage: local-lvm}
    to: {disks.scsi.scsi1: null}
  tree-slot-changed: {from: *second, to: {disks.scsi.scsi1: null, disks.scsi.scsi2.disk.size: 8G, disks.scsi.scsi2.disk.storage: local-lvm}}
  tree-ignored: {from: *second, to: {disks.scsi.scsi1.disk: null, disks.scsi.scsi1.ignore: true}}
  tree-disk-to-cdrom: {from: *second, to: {disks.scsi.scsi1.disk: null, disks.scsi.scsi1.cdrom.iso: "nfs:iso/a.iso"}}
  tree-cache: {to: {disks.scsi.scsi0.disk.cache: writeback}}
  tree-undeclared: {live: {scsi5: "ceph:vm-{vmid}-disk-7,size=100G"}, to: {tags: a}}
  tree-cdrom-added: {to: {disks.ide.ide0.cdrom.iso: "nfs:iso/a.iso"}}
  tree-empty-cdrom-added: {to: {disks.ide.ide0.cdrom: {}}}
  tree-cdrom-changed: {from: {disks.ide.ide0.cdrom.iso: "nfs:iso/a.iso"}, to: {disks.ide.ide0.cdrom.iso: "nfs:iso/b.iso"}}
  tree-cdrom-ejected: {from: {disks.ide.ide0.cdrom.iso: "nfs:iso/a.iso"}, to: {disks.ide.ide0.cdrom: {}}}
  tree-cloudinit-moved: {to: {disks.ide.ide2.cloudinit.storage: ceph}}
  tree-cloudinit-slot: {to: {disks.ide.ide2: null, disks.ide.ide1.cloudinit.storage: local-lvm}}
  tree-passthrough: {to: {disks.scsi.scsi3.passthrough.file: "/dev/disk/by-id/{vmid}"}}
  tree-to-blocks:
    to: {disks: null, disk.0.slot: ide2, disk.0.type: cloudinit, disk.0.storage: local-lvm,
         disk.1.slot: scsi0, disk.1.size: 20G, disk.1.storage: local-lvm}

  # Disk blocks
  block-grown:
    from: &blocks
      disks: null
      disk.0.slot: scsi0
      disk.0.size: 20G
      disk.0.storage: local-lvm
      disk.1.slot: scsi1
      disk.1.size: 8G
      disk.1.storage: local-lvm
      disk.2.slot: ide2
      disk.2.type: cloudinit
      disk.2.storage: local-lvm
    to: {disk.0.size: 30G}
  block-shrunk: {from: *blocks, to: {disk.1.size: 4096M}}
  block-removed: {from: *blocks, to: {disk.1: null}}
  block-slot-changed: {from: *blocks, to: {disk.1.slot: virtio0}}
  block-moved: {from: *blocks, to: {disk.1.storage: nfs, disk.1.format: qcow2}}
  block-ignored: {since: 3.0.1-rc9, from: *blocks, to: {disk.1.type: ignore, disk.1.size: null, disk.1.storage: null}}
  block-options:
    from: *blocks
    to: {disk.backup: false, disk.replicate: true, disk.serial: abc, disk.wwn: "0x5000c500a1b2c3d4",
         disk.iops_r_burst: 200, disk.iops_r_burst_length: 5, disk.iops_r_concurrent: 100,
         disk.iops_wr_burst: 200, disk.iops_wr_burst_length: 5, disk.iops_wr_concurrent: 100,
         disk.mbps_r_burst: 200, disk.mbps_r_concurrent: 100, disk.mbps_wr_burst: 200, disk.mbps_wr_concurrent: 100}
  block-options-rewritten:
    from: *blocks
    live: {scsi1: "local-lvm:vm-{vmid}-disk-1,queues=4,replicate=0,size=8G"}
    to: {disk.1.backup: false}
  block-asyncio: {from: *blocks, to: {disk.asyncio: native}}
  block-cache: {from: *blocks, to: {disk.cache: writeback}}
  block-discard: {from: *blocks, to: {disk.discard: true}}
  block-ssd: {from: *blocks, to: {disk.emulatessd: true}}
  block-iothread: {from: *blocks, to: {disk.iothread: true}}
  block-readonly: {from: *blocks, to: {disk.1.readonly: true}}
  block-cdrom: {from: *blocks, to: {disk.3.slot: ide0, disk.3.type: cdrom, disk.3.iso: "nfs:iso/a.iso"}}
  block-to-passthrough:
    since: 3.0.2-rc07
    from: *blocks
    to: {disk.1.passthrough: true, disk.1.disk_file: /dev/disk/by-id/a, disk.1.size: null, disk.1.storage: null}
  block-undeclared: {from: *blocks, live: {scsi5: "ceph:vm-{vmid}-disk-7,size=100G"}, to: {tags: a}}
  block-undeclared-cdrom: {from: *blocks, live: {ide0: "none,media=cdrom"}, to: {tags: a}}
  block-declared-too-small:
    from: *blocks
    live: {scsi5: "ceph:vm-{vmid}-disk-7,size=100G"}
    to: {disk.3.slot: scsi5, disk.3.size: 50G, disk.3.storage: ceph}
