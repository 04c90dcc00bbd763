plain:
  from: &plain {agent.wait_for_ip.disabled: true}
  changes: &common
    cores: {cores: "4"}
    cpu-type: {cpu: host}
    balloon: {balloon: "1024"}
    agent: {agent: "0"}
    protection: {protection: "1"}
    onboot: {onboot: "0"}
    bios: {bios: ovmf}
    machine: {machine: q35}
    description: {description: by hand}
    scsihw: {scsihw: virtio-scsi-single}
    ostype: {ostype: win11}
    startup: {startup: order=3}
    tags: {tags: by-hand}
    vga: {vga: qxl}
    watchdog: {watchdog: model=i6300esb}
    user: {ciuser: other}
    dns: {nameserver: 192.0.2.53}
    address: {ipconfig0: "ip=192.0.2.9/24,gw=192.0.2.1"}
    nic-added: {net1: "virtio=BC:24:11:AA:00:01,bridge=vmbr1,tag=30"}
    nic-bridge: {net0: +bridge=vmbr1}
    disk-added: {scsi1: "local-lvm:vm-{vmid}-disk-7,size=5G"}
    disk-grown: {scsi0: +size=30G}
    serial: {serial1: socket}
more:
  from: *plain
  changes:
    sockets: {sockets: "2"}
    cpu-flags: {cpu: "qemu64,flags=+aes"}
    cpu-limit: {cpulimit: "1.5"}
    cpu-units: {cpuunits: "200"}
    vcpus: {vcpus: "1"}
    numa: {numa: "1"}
    numa-node: {numa0: "cpus=0-1,hostnodes=0,memory=2048,policy=bind"}
    affinity: {affinity: 0-1}
    memory: {memory: "4096"}
    memory-pending: {memory: "4096", "@pending": ""}
    hugepages: {hugepages: "2"}
    agent-trim: {agent: "1,fstrim_cloned_disks=1"}
    agent-respelled: {agent: "1"}
    agent-deleted: {agent: ""}
    onboot-deleted: {onboot: ""}
    acpi: {acpi: "0"}
    args: {args: -no-hpet}
    keyboard: {keyboard: de}
    tablet: {tablet: "0"}
    hotplug: {hotplug: disk}
    hookscript: {hookscript: "nfs:snippets/a.sh"}
    boot: {boot: order=net0;scsi0}
    name: {name: renamed}
    stopped: {"@power": "off"}
    pool: {"@pool": pool-a}
    ha: {"@ha": started}
    node: {"@node": pve2}
    keys: {sshkeys: ssh-ed25519%20AAAA%20a%0A}
    domain: {searchdomain: example.com}
    snippet: {cicustom: "vendor=nfs:snippets/a.yaml"}
    upgrade: {ciupgrade: "0"}
    address-deleted: {ipconfig0: ""}
    address-added: {ipconfig1: ip=dhcp}
    ipv6: {ipconfig0: +ip6=auto}
    cloud-init-deleted: {ide2: ""}
    nic-removed: {net0: ""}
    nic-after-gap: {net2: "virtio=BC:24:11:AA:00:02,bridge=vmbr1"}
    nic-vlan: {net0: +tag=20}
    nic-model: {net0: "e1000=BC:24:11:AA:00:03,bridge=vmbr0"}
    nic-mac: {net0: "virtio=BC:24:11:AA:00:04,bridge=vmbr0"}
    nic-firewall: {net0: +firewall=1}
    nic-down: {net0: +link_down=1}
    nic-mtu: {net0: +mtu=1400}
    nic-rate: {net0: +rate=12.5}
    nic-queues: {net0: +queues=2}
    disk-removed: {scsi0: ""}
    disk-moved: {scsi0: "ceph:vm-{vmid}-disk-0,size=8G"}
    disk-respelled: {scsi0: "local-lvm:vm-{vmid}-disk-0,size=8192M"}
    disk-cache: {scsi0: +cache=writeback}
    disk-discard: {scsi0: +discard=on}
    disk-ssd: {scsi0: +ssd=1}
    disk-iothread: {scsi0: +iothread=1}
    disk-backup: {scsi0: +backup=0}
    disk-aio: {scsi0: +aio=native}
    disk-speed: {scsi0: +mbps_rd=50}
    disk-unused: {unused0: "local-lvm:vm-{vmid}-disk-7"}
    cdrom: {ide3: "nfs:iso/a.iso,media=cdrom"}
    cdrom-elsewhere: {ide0: "nfs:iso/a.iso,media=cdrom"}
    efi: {efidisk0: "local-lvm:vm-{vmid}-disk-7,efitype=4m,size=4M"}
    tpm: {tpmstate0: "ceph:vm-{vmid}-disk-7,size=4M,version=v2.0"}
    pci: {hostpci0: "0000:01:00.0"}
    usb: {usb0: "host=1234:5678"}
    audio: {audio0: "device=intel-hda,driver=spice"}
    rng: {rng0: source=/dev/urandom}
    virtiofs: {virtiofs0: share}
no-blocks:
  from: {agent: null, cpu: null, memory: null, disk: null, network_device: null, initialization: null}
  changes:
    disk-added: {scsi1: "local-lvm:vm-{vmid}-disk-7,size=5G"}
    cores: {cores: "4"}
    memory: {memory: "4096"}
    agent: {agent: "1", "@power": "off"}
    user: {ciuser: other}
    nic-added: {net0: "virtio=BC:24:11:AA:00:01,bridge=vmbr1"}
bare-clone:
  from: {clone.vm_id: 9000, agent.wait_for_ip.disabled: true, cpu: null, memory: null, disk: null, network_device: null, initialization: null}
  changes: *common
clone:
  from: {clone.vm_id: 9000, agent.wait_for_ip.disabled: true, disk.size: 20}
  changes: *common
declared:
  from:
    clone.vm_id: 9000
    agent.wait_for_ip.disabled: true
    disk.size: 20
    description: as declared
    machine: q35
    bios: ovmf
    protection: true
    tags: [a]
    hotplug: disk,network
    boot_order: [scsi0]
    pool_id: pool-a
    vga.type: qxl
    cdrom.file_id: "nfs:iso/a.iso"
    serial_device.device: socket
    startup.order: 1
    network_device.mac_address: "BC:24:11:AA:10:00"
    initialization.dns.servers: [192.0.2.53, 192.0.2.54]
    initialization.user_account.keys: [ssh-ed25519 AAAA a]
    initialization.vendor_data_file_id: "nfs:snippets/a.yaml"
  changes:
    description: {description: by hand}
    machine: {machine: ""}
    bios: {bios: ""}
    protection: {protection: "0"}
    tags: {tags: ""}
    tag-added: {tags: a;b}
    hotplug: {hotplug: disk}
    hotplug-reordered: {hotplug: "network,disk"}
    boot: {boot: order=net0;scsi0}
    pool: {"@pool": pool-b}
    vga: {vga: std}
    cdrom: {ide3: "nfs:iso/b.iso,media=cdrom"}
    serial: {serial0: ""}
    startup: {startup: "order=1,up=30"}
    mac: {net0: "virtio=BC:24:11:AA:00:04,bridge=vmbr0"}
    dns: {nameserver: 192.0.2.53}
    keys: {sshkeys: ssh-ed25519%20BBBB%20b%0A}
    snippet: {cicustom: "vendor=nfs:snippets/b.yaml"}
ignored:
  from: *plain
  ignore: [cpu, network_device, description, "disk[0].size"]
  changes:
    cpu-type: {cpu: host}
    description: {description: by hand}
    nic-added: {net1: "virtio=BC:24:11:AA:00:01,bridge=vmbr1"}
    disk-grown: {scsi0: +size=30G}
    disk-cache: {scsi0: +cache=writeback}
accepted:
  from: *plain
  to: {cpu.type: host, protection: true, network_device.1.bridge: vmbr1, disk.cache: writeback}
  changes:
    all: {cpu: host, protection: "1", net1: "virtio=BC:24:11:AA:00:01,bridge=vmbr1", scsi0: +cache=writeback}
