# Without these two blocks, every plan has a change.
plain:
  from: {cores: null, cpu.cores: 2, startup_shutdown: {}}
  changes:
    cores: {cores: "4"}
    sockets: {sockets: "2"}
    cpu-type: {cpu: kvm64}
    cpu-flags: {cpu: "host,flags=+aes"}
    cpu-limit: {cpulimit: "2"}
    cpu-units: {cpuunits: "200"}
    numa: {numa: "1"}
    memory: {memory: "4096"}
    memory-pending: {memory: "4096", "@pending": ""}
    balloon: {balloon: "1024"}
    agent: {agent: "0"}
    agent-deleted: {agent: ""}
    protection: {protection: "1"}
    onboot: {onboot: "1"}
    bios: {bios: ovmf}
    machine: {machine: q35}
    description: {description: by hand}
    scsihw: {scsihw: virtio-scsi-single}
    ostype: {ostype: win11}
    startup: {startup: order=3}
    tablet: {tablet: "0"}
    kvm: {kvm: "0"}
    hotplug: {hotplug: disk}
    args: {args: -no-hpet}
    boot: {boot: order=net0;scsi0}
    vga: {vga: qxl}
    name: {name: renamed}
    tags: {tags: by-hand}
    stopped: {"@power": "off"}
    pool: {"@pool": pool-a}
    ha: {"@ha": started}
    node: {"@node": pve2}
    user: {ciuser: other}
    keys: {sshkeys: ssh-ed25519%20AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB%20a%0A}
    dns: {nameserver: 192.0.2.53}
    domain: {searchdomain: example.com}
    snippet: {cicustom: "vendor=nfs:snippets/a.yaml"}
    upgrade: {ciupgrade: "1"}
    address: {ipconfig0: "ip=192.0.2.9/24,gw=192.0.2.1"}
    address-added: {ipconfig1: ip=dhcp}
    address-deleted: {ipconfig0: ""}
    cloud-init-deleted: {ide2: ""}
    nic-added: {net1: "virtio=BC:24:11:AA:00:01,bridge=vmbr1,tag=30"}
    nic-removed: {net0: ""}
    nic-bridge: {net0: +bridge=vmbr1}
    nic-vlan: {net0: +tag=20}
    nic-model: {net0: "e1000=BC:24:11:AA:00:03,bridge=vmbr0"}
    nic-mac: {net0: "virtio=BC:24:11:AA:00:04,bridge=vmbr0"}
    nic-firewall: {net0: +firewall=1}
    nic-down: {net0: +link_down=1}
    nic-mtu: {net0: +mtu=1400}
    nic-rate: {net0: +rate=12}
    disk-added: {scsi1: "local-lvm:vm-{vmid}-disk-7,size=5G"}
    disk-removed: {scsi0: ""}
    disk-grown: {scsi0: +size=30G}
    disk-moved: {scsi0: "ceph:vm-{vmid}-disk-0,replicate=0,size=20G"}
    disk-cache: {scsi0: +cache=writeback}
    disk-discard: {scsi0: +discard=on}
    disk-ssd: {scsi0: +ssd=1}
    disk-backup: {scsi0: +backup=0}
    disk-speed: {scsi0: +mbps_rd=50}
    cdrom: {ide3: "nfs:iso/a.iso,media=cdrom,size=1M"}
    serial: {serial1: socket}
    usb: {usb0: "host=1234:5678"}
    pci: {hostpci0: "0000:01:00.0"}
    rng: {rng0: source=/dev/urandom}
    efi: {efidisk0: "local-lvm:vm-{vmid}-disk-7,efitype=4m,size=4M"}
older-names:
  from:
    cores: 2
    sockets: 1
    cpu_type: host
    onboot: true
    desc: as declared
    startup_shutdown: {}
    disks: null
    disk.slot: ide2
    disk.type: cloudinit
    disk.storage: local-lvm
    disk.1.slot: scsi0
    disk.1.size: 20G
    disk.1.format: raw
    disk.1.storage: local-lvm
  changes:
    cores: {cores: "4"}
    cpu-type: {cpu: kvm64}
    onboot: {onboot: "0"}
    description: {description: by hand}
    disk-added: {scsi1: "local-lvm:vm-{vmid}-disk-7,size=5G"}
    disk-grown: {scsi0: +size=30G}
    disk-cache: {scsi0: +cache=writeback}
ignored:
  from: {cores: null, cpu.cores: 2, startup_shutdown: {}, disks.scsi.scsi1.ignore: true}
  ignore: [network, cpu]
  changes:
    cores: {cores: "4"}
    nic-added: {net1: "virtio=BC:24:11:AA:00:01,bridge=vmbr1"}
    disk-added: {scsi1: "local-lvm:vm-{vmid}-disk-7,size=5G"}
