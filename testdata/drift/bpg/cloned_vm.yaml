plain:
  from: {memory.size: 2048, network.net0.bridge: vmbr0, network.net0.model: virtio, disk.scsi1.datastore_id: local-lvm, disk.scsi1.size_gb: 4}
  changes:
    cores: {cores: "4"}
    cpu-type: {cpu: host}
    memory: {memory: "4096"}
    balloon: {balloon: "1024"}
    name: {name: renamed}
    tags: {tags: by-hand}
    description: {description: by hand}
    stopped: {"@power": "off"}
    nic-added: {net1: "virtio=BC:24:11:AA:00:01,bridge=vmbr1"}
    nic-bridge: {net0: +bridge=vmbr1}
    nic-vlan: {net0: +tag=20}
    nic-removed: {net0: ""}
    disk-added: {scsi2: "local-lvm:vm-{vmid}-disk-7,size=5G"}
    disk-grown: {scsi1: +size=30G}
    disk-cache: {scsi1: +cache=writeback}
