types: [proxmox_cloned_vm, proxmox_virtual_environment_cloned_vm]
running: true

base:
  id: "{vmid}"
  name: vm-{vmid}
  node_name: pve1
  clone.source_vm_id: 9000
  cpu.cores: 2

uncovered:
  disk.import_from: setting it crashes the provider, and with it the other cases

cases:
  name: {to: {name: "renamed-{vmid}"}}
  description: {to: {description: edited}}
  tags: {to: {tags: [a, b]}}
  node: {to: {node_name: pve2}}
  vmid: {to: {id: "{other_vmid}"}}
  destroy: {destroy: true}
  stop-on-destroy: {to: {stop_on_destroy: true}}
  purge-on-destroy: {to: {purge_on_destroy: false}}
  delete-unreferenced-disks: {to: {delete_unreferenced_disks_on_destroy: false}}
  timeouts: {to: {timeouts.create: 9m, timeouts.read: 9m, timeouts.update: 9m, timeouts.delete: 9m}}
  cdrom-added: {to: &cdrom {cdrom.ide0.file_id: "nfs:iso/a.iso"}}
  cdrom-file: {from: *cdrom, to: {cdrom.ide0.file_id: "nfs:iso/b.iso"}}
  cdrom-removed: {from: *cdrom, to: {cdrom: null}}
  cores: {to: {cpu.cores: 4}}
  cpu-affinity: {to: {cpu.affinity: 0-3}}
  cpu-architecture: {to: {cpu.architecture: aarch64}}
  cpu-flags: {from: {cpu.type: host}, to: {cpu.flags: [+aes]}}
  cpu-hotplugged: {to: {cpu.hotplugged: 1}}
  cpu-limit: {to: {cpu.limit: 1}}
  cpu-numa: {to: {cpu.numa: true}}
  cpu-sockets: {to: {cpu.sockets: 2}}
  cpu-type: {to: {cpu.type: host}}
  cpu-units: {to: {cpu.units: 200}}
  cpu-vcpus: {to: {cpu.vcpus: 1}}
  cpu-removed: {to: {cpu: null}}
  rng: {to: {rng.source: /dev/urandom, rng.max_bytes: 2048, rng.period: 500}}
  vga: {to: {vga.type: qxl, vga.memory: 32, vga.clipboard: vnc}}
  stop: {to: {started: false}}
  stop-with-stop-on-destroy: {from: {stop_on_destroy: true}, to: {started: false}}
  clone-source: {to: {clone.source_vm_id: 9001}}
  clone-bandwidth: {to: {clone.bandwidth_limit: 100}}
  clone-full: {to: {clone.full: false}}
  clone-pool: {to: {clone.pool_id: pool-a}}
  clone-retries: {to: {clone.retries: 5}}
  clone-snapshot: {to: {clone.snapshot_name: first}}
  clone-node: {to: {clone.source_node_name: pve1}}
  clone-datastore: {to: {clone.target_datastore: ceph}}
  clone-format: {to: {clone.target_format: raw}}
  memory: {to: {memory.size: 4096}}
  memory-balloon: {to: {memory.balloon: 1024}}
  memory-shares: {to: {memory.shares: 500}}
  memory-hugepages: {to: {memory.hugepages: "2", memory.keep_hugepages: true}}
  nic: {to: &nic {network.net0.bridge: vmbr1, network.net0.model: virtio}}
  nic-options:
    from: *nic
    to: {network.net0.firewall: true, network.net0.link_down: true, network.net0.rate_limit: 10, network.net0.tag: 20, network.net0.trunks: [30]}
  nic-hardware: {from: *nic, to: {network.net0.mac_address: "BC:24:11:AA:00:02", network.net0.mtu: 1400, network.net0.queues: 2}}
  nic-deleted: {to: {delete.network: [net0]}}
  disk-added: {to: &data {disk.scsi1.datastore_id: local-lvm, disk.scsi1.size_gb: 4}}
  disk-grow: {from: *data, to: {disk.scsi1.size_gb: 8}}
  disk-shrink: {from: *data, to: {disk.scsi1.size_gb: 2}}
  disk-move: {from: *data, to: {disk.scsi1.datastore_id: ceph}}
  disk-cold-options:
    from: *data
    to: {disk.scsi1.aio: threads, disk.scsi1.cache: writeback, disk.scsi1.discard: "on", disk.scsi1.iothread: true, disk.scsi1.ssd: true}
  disk-options: {from: *data, to: {disk.scsi1.backup: false, disk.scsi1.replicate: false, disk.scsi1.serial: abc}}
  disk-file: {from: *data, to: {disk.scsi1.file: "local-lvm:vm-9001-disk-7"}}
  disk-format: {from: *data, to: {disk.scsi1.format: qcow2}}
  disk-media: {from: *data, to: {disk.scsi1.media: disk}}
  disk-undeclared: {from: *data, to: {disk: null}}
  disk-deleted: {from: *data, to: {disk: null, delete.disk: [scsi1]}}
  disk-kept-beside-tags: {from: *data, to: {tags: [a]}}
  disk-inherited-grow: {needs_cluster: true, to: {disk.scsi0.datastore_id: local-lvm, disk.scsi0.size_gb: 16}}
  disk-inherited-deleted: {to: {delete.disk: [scsi0]}}
  cdrom-onto-disk: {from: *data, to: {cdrom.scsi1.file_id: "nfs:iso/a.iso"}}
