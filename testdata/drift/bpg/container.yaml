plain:
  changes: &common
    cores: {cores: "4"}
    swap: {swap: "256"}
    protection: {protection: "1"}
    onboot: {onboot: "0"}
    description: {description: "by hand\n"}
    nesting: {features: nesting=1}
    console: {tty: "4"}
    startup: {startup: order=3}
    tags: {tags: by-hand}
    dns: {nameserver: 192.0.2.53}
    address: {net0: +ip=192.0.2.9/24}
    nic-added: {net1: "name=eth1,bridge=vmbr1,hwaddr=BC:24:11:AA:00:01,ip=dhcp,tag=30,type=veth"}
    mount-added: {mp0: "local-lvm:vm-{vmid}-disk-7,mp=/data,backup=1,size=5G"}
    disk-grown: {rootfs: +size=30G}
more:
  changes:
    memory: {memory: "2048"}
    cpu-limit: {cpulimit: "2"}
    cpu-units: {cpuunits: "200"}
    hostname: {hostname: renamed}
    hookscript: {hookscript: "nfs:snippets/a.sh"}
    ostype: {ostype: ubuntu}
    stopped: {"@power": "off"}
    pool: {"@pool": pool-a}
    nic-bridge: {net0: +bridge=vmbr1}
    nic-vlan: {net0: +tag=20}
    nic-firewall: {net0: +firewall=1}
    nic-mac: {net0: "+hwaddr=BC:24:11:AA:00:04"}
    nic-removed: {net0: ""}
    gateway: {net0: +gw=192.0.2.1}
    disk-moved: {rootfs: "ceph:vm-{vmid}-disk-0,size=8G"}
    disk-options: {rootfs: +mountoptions=noatime}
    device: {dev0: /dev/ttyUSB0}
mounted:
  from: {mount_point.volume: local-lvm, mount_point.size: 4G, mount_point.path: /data}
  changes:
    grown: {mp0: +size=6G}
    path: {mp0: +mp=/other}
    backup: {mp0: +backup=1}
    removed: {mp0: ""}
    added: {mp1: "local-lvm:vm-{vmid}-disk-7,mp=/more,size=5G"}
bare-clone:
  from: {clone.vm_id: 9100, cpu: null, memory: null, disk: null, network_interface: null, initialization.ip_config: null, operating_system: null}
  changes: *common
tagged:
  from: {tags: [a, b], disk.mount_options: [noatime]}
  changes:
    added-last: {tags: a;b;c}
    added-first: {tags: 0a;a;b}
    changed: {tags: a;c}
    removed: {tags: a}
    all-removed: {tags: ""}
    mount-options: {rootfs: +mountoptions=nosuid}
