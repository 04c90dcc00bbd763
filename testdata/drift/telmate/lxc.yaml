plain:
  changes:
    cores: {cores: "4"}
    memory: {memory: "2048"}
    swap: {swap: "256"}
    cpu-limit: {cpulimit: "2"}
    protection: {protection: "1"}
    onboot: {onboot: "1"}
    description: {description: "by hand\n"}
    nesting: {features: nesting=1}
    console: {tty: "4"}
    startup: {startup: order=3}
    hostname: {hostname: renamed}
    tags: {tags: by-hand}
    stopped: {"@power": "off"}
    pool: {"@pool": pool-a}
    dns: {nameserver: 192.0.2.53}
    address: {net0: +ip=192.0.2.9/24}
    nic-added: {net1: "name=eth1,bridge=vmbr1,hwaddr=BC:24:11:AA:00:01,ip=dhcp,tag=30,type=veth"}
    nic-bridge: {net0: +bridge=vmbr1}
    nic-vlan: {net0: +tag=20}
    nic-removed: {net0: ""}
    mount-added: {mp0: "local-lvm:vm-{vmid}-disk-7,mp=/data,backup=1,size=5G"}
    disk-grown: {rootfs: +size=30G}
mounted:
  from:
    features.nesting: true
    mountpoint.key: "0"
    mountpoint.slot: 0
    mountpoint.storage: local-lvm
    mountpoint.size: 4G
    mountpoint.mp: /data
  changes:
    nesting: {features: nesting=0}
    grown: {mp0: +size=6G}
    path: {mp0: +mp=/other}
    added: {mp1: "local-lvm:vm-{vmid}-disk-7,mp=/more,size=5G"}
