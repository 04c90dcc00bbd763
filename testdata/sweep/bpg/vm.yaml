types: [proxmox_virtual_environment_vm]

base:
  vm_id: "{vmid}"
  name: vm-{vmid}
  node_name: pve1
  agent.enabled: true
  cpu.cores: 2
  memory.dedicated: 2048
  disk.interface: scsi0
  disk.datastore_id: local-lvm
  disk.file_format: raw
  disk.size: 8
  network_device.bridge: vmbr0
  initialization.datastore_id: local-lvm
  initialization.ip_config.ipv4.address: dhcp
  initialization.user_account.username: admin

uncovered:
  id: Terraform's own, which no file sets

cases:
  # The guest as a whole
  acpi: {to: {acpi: false}}
  bios: {to: {bios: ovmf}}
  boot-order: {to: {boot_order: [net0, scsi0]}}
  description: {to: {description: edited}}
  description-unset: {from: {description: first}, to: {description: null}}
  hook-script: {to: {hook_script_file_id: "nfs:snippets/a.sh"}}
  hook-script-unset: {from: {hook_script_file_id: "nfs:snippets/a.sh"}, to: {hook_script_file_id: null}}
  keyboard-layout: {to: {keyboard_layout: de}}
  kvm-arguments: {to: {kvm_arguments: -no-hpet}}
  kvm-arguments-unset: {from: {kvm_arguments: -no-hpet}, to: {kvm_arguments: null}}
  mac-addresses: {to: {mac_addresses: ["BC:24:11:AA:00:01"]}}
  machine: {to: {machine: q35}}
  machine-unset: {from: {machine: q35}, to: {machine: null}}
  name: {to: {name: "renamed-{vmid}"}}
  on-boot: {to: {on_boot: false}}
  os-type: {to: {operating_system.type: l26}}
  os-removed: {from: {operating_system.type: l26}, to: {operating_system: null}}
  pool-join: {to: {pool_id: pool-a}}
  pool-change: {from: {pool_id: pool-a}, to: {pool_id: pool-b}}
  pool-leave: {from: {pool_id: pool-a}, to: {pool_id: null}}
  protection: {to: {protection: true}}
  scsi-hardware: {to: {scsi_hardware: virtio-scsi-single}}
  tablet: {to: {tablet_device: false}}
  tags: {to: {tags: [a, b]}}
  # The provider waits for the agent of the new template, for as long as agent.timeout allows.
  template: {to: {template: true, agent.timeout: 1s}}
  template-and-stop: {to: {template: true, started: false, agent.timeout: 1s}}
  vmid: {to: {vm_id: "{other_vmid}"}}
  vmid-unset: {to: {vm_id: null}}

  # Power, nodes and HA
  stop: {to: {started: false}}
  stop-no-agent: {from: {agent.enabled: false}, to: {started: false}}
  stop-with-stop-on-destroy: {from: {stop_on_destroy: true}, to: {started: false}}
  stop-and-cores: {to: {started: false, cpu.cores: 4}}
  start: {from: {started: false}, to: {started: true}}
  start-and-cores: {from: {started: false}, to: {started: true, cpu.cores: 4}}
  stopped-cores: {from: {started: false}, to: {cpu.cores: 4}}
  node: {to: {node_name: pve2}}
  node-migrate: {to: {node_name: pve2, migrate: true}}
  node-migrate-and-cores: {from: {migrate: true}, to: {node_name: pve2, cpu.cores: 4}}
  node-migrate-stopped: {from: {migrate: true, started: false}, to: {node_name: pve2}}
  node-migrate-with-usb: {from: {migrate: true, usb.mapping: a}, to: {node_name: pve2, usb.mapping: b}}
  ha-cores: {ha: started, to: {cpu.cores: 4}}
  ha-tags: {ha: started, to: {tags: [a]}}
  ha-migrate: {ha: started, from: {migrate: true}, to: {node_name: pve2}}
  ha-destroy: {ha: started, destroy: true}
  destroy: {destroy: true}
  destroy-protected: {from: {protection: true}, destroy: true}
  pending-then-tags: {pending: {bios: ovmf}, to: {tags: [a]}}

  # The provider's own options
  migrate: {to: {migrate: true}}
  reboot: {to: {reboot: true}}
  reboot-after-update: {to: {reboot_after_update: false}}
  stop-on-destroy: {to: {stop_on_destroy: true}}
  purge-on-destroy: {to: {purge_on_destroy: false}}
  delete-unreferenced-disks: {to: {delete_unreferenced_disks_on_destroy: false}}
  timeouts:
    to: {timeout_clone: 900, timeout_create: 900, timeout_migrate: 900, timeout_move_disk: 900, timeout_reboot: 900,
      timeout_shutdown_vm: 900, timeout_start_vm: 900, timeout_stop_vm: 900}
  no-reboot-cores: {from: {reboot_after_update: false}, to: {cpu.cores: 4}}
  no-reboot-set-with-cores: {to: {reboot_after_update: false, cpu.cores: 4}}
  no-reboot-address: {from: {reboot_after_update: false}, to: {initialization.ip_config.ipv4.address: 10.9.0.2/24}}
  no-reboot-vlan: {from: {reboot_after_update: false}, to: {network_device.vlan_id: 20}}
  no-reboot-disk-move: {from: {reboot_after_update: false}, to: {disk.datastore_id: ceph}}
  no-reboot-disk-grow: {from: {reboot_after_update: false}, to: {disk.size: 16}}
  no-reboot-disk-grow-and-cores: {from: {reboot_after_update: false}, to: {disk.size: 16, cpu.cores: 4}}
  no-reboot-cloud-init-move: {from: {reboot_after_update: false}, to: {initialization.datastore_id: ceph}}
  no-reboot-tpm: {from: {reboot_after_update: false}, to: {tpm_state.datastore_id: local-lvm}}
  no-reboot-template: {from: {reboot_after_update: false}, to: {template: true}}

  # The agent
  agent-off: {to: {agent.enabled: false}}
  agent-on: {from: {agent.enabled: false}, to: {agent.enabled: true, agent.timeout: 5s}}
  agent-added: {from: {agent: null}, to: {agent.enabled: true, agent.timeout: 5s}}
  agent-removed: {to: {agent: null}}
  agent-timeout: {to: {agent.timeout: 5m}}
  agent-trim: {to: {agent.trim: true}}
  agent-type: {to: {agent.type: isa}}
  agent-wait-disabled: {to: {agent.wait_for_ip.disabled: true}}
  agent-wait-ipv4: {to: {agent.wait_for_ip.ipv4: true}}
  agent-wait-ipv6: {from: {initialization.ip_config.ipv6.address: "fd00::2/64"}, to: {agent.wait_for_ip.ipv6: true}}

  # CPU and memory
  cores: {to: {cpu.cores: 4}}
  cores-fewer: {to: {cpu.cores: 1}}
  cores-no-agent: {from: {agent.enabled: false}, to: {cpu.cores: 4}}
  cores-with-stop-on-destroy: {from: {stop_on_destroy: true}, to: {cpu.cores: 4}}
  cpu-removed: {to: {cpu: null}}
  cpu-affinity: {to: {cpu.affinity: 0-3}}
  cpu-architecture: {to: {cpu.architecture: aarch64}}
  cpu-flags: {to: {cpu.flags: [+aes]}}
  cpu-hotplugged: {to: {cpu.hotplugged: 1}}
  cpu-limit: {to: {cpu.limit: 1}}
  cpu-numa: {to: {cpu.numa: true}}
  cpu-sockets: {to: {cpu.sockets: 2}}
  cpu-type: {to: {cpu.type: host}}
  cpu-units: {to: {cpu.units: 200}}
  memory: {to: {memory.dedicated: 4096}}
  memory-less: {to: {memory.dedicated: 1024}}
  memory-unset: {to: {memory.dedicated: null}}
  memory-removed: {to: {memory: null}}
  memory-floating: {to: {memory.floating: 1024}}
  memory-floating-more: {from: {memory.floating: 512}, to: {memory.floating: 1024}}
  memory-hugepages: {from: {cpu.numa: true}, to: {memory.hugepages: "2"}}
  memory-keep-hugepages: {from: {cpu.numa: true, memory.hugepages: "2"}, to: {memory.keep_hugepages: true}}
  memory-shared: {to: {memory.shared: 64}}

  # Hot-plugging
  hotplug: {to: {hotplug: "network,disk"}}
  hotplug-memory-on: {from: {cpu.numa: true}, to: {hotplug: "network,disk,usb,memory"}}
  hotplug-unset: {from: {hotplug: "network,disk"}, to: {hotplug: null}}
  hotplug-memory: {from: &hotplug {hotplug: "network,disk,usb,cpu,memory", cpu.numa: true}, to: {memory.dedicated: 4096}}
  hotplug-memory-less: {from: *hotplug, to: {memory.dedicated: 1024}}
  hotplug-memory-floating: {from: *hotplug, to: {memory.floating: 1024}}
  hotplug-memory-with-it: {from: {cpu.numa: true}, to: {hotplug: "network,disk,usb,memory", memory.dedicated: 4096}}
  hotplug-unset-and-memory: {from: *hotplug, to: {hotplug: null, memory.dedicated: 4096}}
  hotplug-cores: {from: *hotplug, to: {cpu.cores: 4}}
  hotplug-sockets: {from: *hotplug, to: {cpu.sockets: 2}}
  hotplug-vcpus: {from: {<<: *hotplug, cpu.hotplugged: 1}, to: {cpu.hotplugged: 2}}
  hotplug-vcpus-fewer: {from: {<<: *hotplug, cpu.hotplugged: 2}, to: {cpu.hotplugged: 1}}
  hotplug-off-disk-grow: {from: {hotplug: network}, to: {disk.size: 16}}
  hotplug-off-disk-grow-no-agent: {from: {hotplug: network, agent.enabled: false}, to: {disk.size: 16}}
  hotplug-unset-and-disk-grow: {from: {hotplug: network}, to: {hotplug: null, disk.size: 16}}
  hotplug-off-disk-added: {from: {hotplug: network}, to: &data {disk.1.interface: scsi1, disk.1.datastore_id: local-lvm, disk.1.file_format: raw, disk.1.size: 4}}
  hotplug-off-vlan: {from: {hotplug: disk}, to: {network_device.vlan_id: 20}}
  hotplug-off-nic-added: {from: {hotplug: disk}, to: {network_device.1.bridge: vmbr1}}
  hotplug-off-by-hand-disk-grow: {live: {hotplug: "0"}, to: {disk.size: 16}}
  hotplug-on-by-hand-memory: {live: {hotplug: "disk,network,usb,memory"}, to: {memory.dedicated: 4096}}

  # Disks
  disk-aio: {to: {disk.aio: threads}}
  disk-backup: {to: {disk.backup: false}}
  disk-cache: {to: {disk.cache: writeback}}
  disk-move: {to: {disk.datastore_id: ceph}}
  disk-move-no-agent: {from: {agent.enabled: false}, to: {disk.datastore_id: ceph}}
  disk-move-and-grow: {to: {disk.datastore_id: ceph, disk.size: 16}}
  disk-discard: {to: {disk.discard: "on"}}
  disk-file-format: {to: {disk.file_format: qcow2}}
  disk-file-id: {to: {disk.file_id: "nfs:iso/a.iso"}}
  disk-import-from: {from: {disk.import_from: "nfs:import/a.qcow2"}, to: {disk.import_from: "nfs:import/b.qcow2"}}
  disk-import-from-set: {to: {disk.import_from: "nfs:import/a.qcow2"}}
  disk-interface: {from: *data, to: {disk.1.interface: scsi2}}
  disk-interface-of-boot-disk: {to: {disk.interface: virtio0}}
  disk-iothread: {to: {disk.iothread: true}}
  disk-path: {from: *data, to: {disk.1.path_in_datastore: vm-9001-disk-7}}
  disk-queues: {to: {disk.queues: 4}}
  disk-replicate: {to: {disk.replicate: false}}
  disk-serial: {to: {disk.serial: abc}}
  disk-ssd: {to: {disk.ssd: true}}
  disk-grow: {to: {disk.size: 16}}
  disk-grow-no-agent: {from: {agent.enabled: false}, to: {disk.size: 16}}
  disk-grow-and-cores: {to: {disk.size: 16, cpu.cores: 4}}
  disk-shrink: {to: {disk.size: 4}}
  disk-speed-iops:
    to: {disk.speed.iops_read: 100, disk.speed.iops_read_burstable: 200, disk.speed.iops_write: 100, disk.speed.iops_write_burstable: 200}
  disk-speed: {to: {disk.speed.read: 100, disk.speed.read_burstable: 200, disk.speed.write: 100, disk.speed.write_burstable: 200}}
  disk-added: {to: *data}
  disk-added-sata: {to: {<<: *data, disk.1.interface: sata0}}
  disk-removed: {from: *data, to: {disk.1: null}}
  disk-removed-in-the-middle:
    from: {<<: *data, disk.2.interface: scsi2, disk.2.datastore_id: local-lvm, disk.2.file_format: raw, disk.2.size: 6}
    to: {disk.1: null}
  disk-removed-protected: {from: {<<: *data, protection: true}, to: {disk.1: null}}
  disk-removed-all: {to: {disk: null}}
  disk-without-aio-grow: {live: &plain {scsi0: "local-lvm:vm-{vmid}-disk-0,size=8G"}, to: {disk.size: 16}}
  disk-without-aio-grow-no-agent: {live: *plain, from: {agent.enabled: false}, to: {disk.size: 16}}
  disk-without-aio-backup: {live: *plain, to: {disk.backup: false}}
  disk-without-aio-added: {live: *plain, to: *data}
  disk-without-aio-tags: {live: *plain, to: {tags: [a]}}
  disk-by-hand-then-grow: {live: &byHand {scsi5: "ceph:vm-{vmid}-disk-5,size=4G"}, to: {disk.size: 16}}
  disk-by-hand-then-tags: {live: *byHand, to: {tags: [a]}}

  # CD-ROM, EFI and TPM
  cdrom-added: {to: {cdrom.enabled: true, cdrom.file_id: "nfs:iso/a.iso"}}
  cdrom-inserted: {to: {cdrom.file_id: "nfs:iso/a.iso"}}
  cdrom-file: {from: &cdrom {cdrom.enabled: true, cdrom.file_id: "nfs:iso/a.iso", cdrom.interface: ide0}, to: {cdrom.file_id: "nfs:iso/b.iso"}}
  cdrom-disabled: {from: *cdrom, to: {cdrom.enabled: false}}
  cdrom-interface: {from: *cdrom, to: {cdrom.interface: ide1}}
  cdrom-removed: {from: *cdrom, to: {cdrom: null}}
  cdrom-onto-disk: {since: 0.78.1, from: {<<: [*cdrom, *data]}, to: {cdrom.interface: scsi1}}
  cdrom-onto-disk-stopped: {since: 0.78.1, from: {<<: [*cdrom, *data], started: false}, to: {cdrom.interface: scsi1}}
  cdrom-added-onto-disk: {since: 0.78.1, from: {<<: *data, started: false}, to: {<<: *cdrom, cdrom.interface: scsi1}}
  cdrom-onto-ide-disk: {before: 0.78.1, from: {<<: [*cdrom, *data], disk.1.interface: ide1, started: false}, to: {cdrom.interface: ide1}}
  efi-added: {to: &efi {efi_disk.datastore_id: local-lvm, efi_disk.file_format: raw, efi_disk.type: 4m}}
  efi-move: {from: *efi, to: {efi_disk.datastore_id: ceph}}
  efi-file-format: {from: *efi, to: {efi_disk.file_format: qcow2}}
  efi-keys: {from: *efi, to: {efi_disk.pre_enrolled_keys: true}}
  efi-type: {from: *efi, to: {efi_disk.type: 2m}}
  efi-removed: {from: *efi, to: {efi_disk: null}}
  tpm-added: {to: &tpm {tpm_state.datastore_id: local-lvm}}
  tpm-move: {from: *tpm, to: {tpm_state.datastore_id: ceph}}
  tpm-version: {from: *tpm, to: {tpm_state.version: v1.2}}
  tpm-removed: {from: *tpm, to: {tpm_state: null}}

  # Network devices
  nic-bridge: {to: {network_device.bridge: vmbr1}}
  nic-disconnected: {to: {network_device.disconnected: true}}
  nic-disabled: {from: {network_device.1.bridge: vmbr1}, to: {network_device.1.enabled: false}}
  nic-firewall: {to: {network_device.firewall: true}}
  nic-mac: {to: {network_device.mac_address: "BC:24:11:AA:00:02"}}
  nic-model: {to: {network_device.model: e1000}}
  nic-mtu: {to: {network_device.mtu: 1400}}
  nic-queues: {to: {network_device.queues: 2}}
  nic-rate: {to: {network_device.rate_limit: 10}}
  nic-trunks: {to: {network_device.trunks: "10;20"}}
  nic-vlan: {to: {network_device.vlan_id: 20}}
  nic-vlan-no-agent: {from: {agent.enabled: false}, to: {network_device.vlan_id: 20}}
  nic-vlan-unset: {from: {network_device.vlan_id: 20}, to: {network_device.vlan_id: null}}
  nic-added: {to: {network_device.1.bridge: vmbr1}}
  nic-removed: {from: {network_device.1.bridge: vmbr1}, to: {network_device.1: null}}

  # Cloud-init
  init-added: {from: {initialization: null}, to: {initialization.datastore_id: local-lvm, initialization.user_account.username: admin}}
  init-removed: {to: {initialization: null}}
  init-move: {to: {initialization.datastore_id: ceph}}
  init-file-format: {to: {initialization.file_format: qcow2}}
  init-interface: {to: {initialization.interface: ide0}}
  init-onto-disk: {from: *data, to: {initialization.interface: scsi1}}
  init-domain: {to: {initialization.dns.domain: example.org}}
  init-server: {to: {initialization.dns.server: 10.9.0.1}}
  init-servers: {to: {initialization.dns.servers: [10.9.0.1]}}
  init-ipv4: {to: {initialization.ip_config.ipv4.address: 10.9.0.3/24}}
  init-ipv4-gateway: {from: {initialization.ip_config.ipv4.address: 10.9.0.4/24}, to: {initialization.ip_config.ipv4.gateway: 10.9.0.1}}
  init-ipv6: {to: {initialization.ip_config.ipv6.address: "fd00::3/64"}}
  init-ipv6-gateway: {from: {initialization.ip_config.ipv6.address: "fd00::4/64"}, to: {initialization.ip_config.ipv6.gateway: "fd00::1"}}
  init-meta-data: {to: {initialization.meta_data_file_id: "nfs:snippets/a.yaml"}}
  init-network-data: {from: {initialization.ip_config: null}, to: {initialization.network_data_file_id: "nfs:snippets/a.yaml"}}
  init-user-data: {from: {initialization.user_account: null}, to: {initialization.user_data_file_id: "nfs:snippets/a.yaml"}}
  init-vendor-data: {to: {initialization.vendor_data_file_id: "nfs:snippets/a.yaml"}}
  init-vendor-data-unset: {from: {initialization.vendor_data_file_id: "nfs:snippets/a.yaml"}, to: {initialization.vendor_data_file_id: null}}
  init-type: {to: {initialization.type: configdrive2}}
  init-upgrade: {to: {initialization.upgrade: false}}
  init-keys: {to: {initialization.user_account.keys: [ssh-ed25519 AAAA b]}}
  init-keys-changed: {from: {initialization.user_account.keys: [ssh-ed25519 AAAA a]}, to: {initialization.user_account.keys: [ssh-ed25519 AAAA b]}}
  init-password: {to: {initialization.user_account.password: invented-one}}
  init-password-changed: {from: {initialization.user_account.password: invented-one}, to: {initialization.user_account.password: invented-two}}
  init-username: {to: {initialization.user_account.username: other}}
  init-user-removed: {to: {initialization.user_account: null}}

  # Clones of a hand-made template
  clone-added: {to: {clone.vm_id: 9000}}
  clone-removed: {from: &clone {clone.vm_id: 9000}, to: {clone: null}}
  clone-source: {from: *clone, to: {clone.vm_id: 9001}}
  clone-datastore: {from: *clone, to: {clone.datastore_id: local-lvm}}
  clone-full: {from: *clone, to: {clone.full: false}}
  clone-node: {from: *clone, to: {clone.node_name: pve1}}
  clone-retries: {from: *clone, to: {clone.retries: 3}}
  # 0.66 records an empty vga block for a clone, and restarts it to drop that. The plan shows this, and the edit does not.
  clone-tags: {needs_cluster: true, from: *clone, to: {tags: [a]}}
  clone-disk-grow: {needs_cluster: true, from: *clone, to: {disk.size: 16}}
  clone-cores: {from: *clone, to: {cpu.cores: 4}}
  clone-cores-inherited-agent: {needs_cluster: true, from: {<<: *clone, agent: null}, to: {cpu.cores: 4}}
  clone-gains-disk-block:
    needs_cluster: true
    from: {<<: *clone, disk: null}
    to: {disk.interface: scsi0, disk.datastore_id: local-lvm, disk.file_format: raw, disk.size: 16}
  clone-gains-other-disk:
    needs_cluster: true
    from: {<<: *clone, disk: null}
    to: {disk.interface: scsi1, disk.datastore_id: local-lvm, disk.file_format: raw, disk.size: 4}
  clone-disk-by-hand-then-grow: {live: *byHand, from: *clone, to: {disk.size: 16}}

  # Other devices
  sev-added: {to: &sev {amd_sev.type: std}}
  sev-type: {from: *sev, to: {amd_sev.type: es}}
  sev-smt: {from: *sev, to: {amd_sev.allow_smt: false}}
  sev-hashes: {from: *sev, to: {amd_sev.kernel_hashes: true}}
  sev-debug: {from: *sev, to: {amd_sev.no_debug: true}}
  sev-key-sharing: {from: *sev, to: {amd_sev.no_key_sharing: true}}
  sev-removed: {from: *sev, to: {amd_sev: null}}
  audio-added: {to: &audio {audio_device.device: intel-hda}}
  audio-device: {from: *audio, to: {audio_device.device: AC97}}
  audio-driver: {from: *audio, to: {audio_device.driver: spice, audio_device.enabled: false}}
  audio-removed: {from: *audio, to: {audio_device: null}}
  pci-added: {to: &pci {hostpci.device: hostpci0, hostpci.mapping: gpu}}
  pci-device: {from: *pci, to: {hostpci.device: hostpci1}}
  pci-id: {from: *pci, to: {hostpci.mapping: null, hostpci.id: "0000:01:00"}}
  pci-mdev: {from: *pci, to: {hostpci.mdev: small}}
  pci-pcie: {from: *pci, to: {hostpci.pcie: true}}
  pci-rom-file: {from: *pci, to: {hostpci.rom_file: a.rom}}
  pci-rombar: {from: *pci, to: {hostpci.rombar: true}}
  pci-xvga: {from: *pci, to: {hostpci.xvga: true}}
  pci-removed: {from: *pci, to: {hostpci: null}}
  numa-added: {to: &numa {cpu.numa: true, numa.device: numa0, numa.cpus: 0-1, numa.memory: 2048}}
  numa-hostnodes: {from: *numa, to: {numa.hostnodes: "0"}}
  numa-policy: {from: *numa, to: {numa.policy: bind}}
  numa-removed: {from: *numa, to: {numa: null}}
  rng-added: {to: &rng {rng.source: /dev/urandom}}
  rng-bytes: {from: *rng, to: {rng.max_bytes: 2048}}
  rng-period: {from: *rng, to: {rng.period: 500}}
  rng-removed: {from: *rng, to: {rng: null}}
  serial-added: {to: {serial_device.device: socket}}
  serial-added-empty: {to: {serial_device: {}}}
  serial-removed: {from: {serial_device.device: socket}, to: {serial_device: null}}
  smbios:
    to: {smbios.family: a, smbios.manufacturer: a, smbios.product: a, smbios.serial: a, smbios.sku: a, smbios.version: a,
      smbios.uuid: 5eed0000-0000-4000-8000-000000000001}
  smbios-removed: {from: {smbios.serial: a}, to: {smbios: null}}
  startup: {to: {startup.order: 2, startup.up_delay: 5, startup.down_delay: 5}}
  startup-removed: {from: {startup.order: 2}, to: {startup: null}}
  usb-added: {to: &usb {usb.mapping: stick}}
  usb-host: {from: *usb, to: {usb.mapping: null, usb.host: "1234:5678"}}
  usb-3: {from: *usb, to: {usb.usb3: true}}
  usb-removed: {from: *usb, to: {usb: null}}
  vga-type: {to: &vga {vga.type: qxl}}
  vga-memory: {from: *vga, to: {vga.memory: 32}}
  vga-clipboard: {from: *vga, to: {vga.clipboard: vnc}}
  vga-removed: {from: *vga, to: {vga: null}}
  virtiofs-added: {to: &share {virtiofs.mapping: share}}
  virtiofs-cache: {from: *share, to: {virtiofs.cache: always}}
  virtiofs-direct-io: {from: *share, to: {virtiofs.direct_io: true}}
  virtiofs-acl: {from: *share, to: {virtiofs.expose_acl: true, virtiofs.expose_xattr: true}}
  virtiofs-removed: {from: *share, to: {virtiofs: null}}
  watchdog-added: {to: &watchdog {watchdog.enabled: true, watchdog.model: i6300esb, watchdog.action: reset}}
  watchdog-action: {from: *watchdog, to: {watchdog.action: poweroff}}
  watchdog-removed: {from: *watchdog, to: {watchdog: null}}
