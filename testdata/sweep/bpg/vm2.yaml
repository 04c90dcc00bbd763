types: [proxmox_vm, proxmox_virtual_environment_vm2]
running: true

base:
  id: "{vmid}"
  name: vm-{vmid}
  node_name: pve1
  cpu.cores: 2
  cpu.type: kvm64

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
  cpu-flags: {to: {cpu.flags: [+aes]}}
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
  template: {to: {template: true}}
  clone-source: {from: {clone.id: 9000}, to: {clone.id: 9001}}
  clone-retries: {from: {clone.id: 9000}, to: {clone.retries: 5}}
