plain:
  changes:
    cores: {cores: "4"}
    sockets: {sockets: "2"}
    cpu-type: {cpu: host}
    memory: {memory: "4096"}
    name: {name: renamed}
    tags: {tags: by-hand}
    description: {description: by hand}
    vga: {vga: qxl}
    nic-added: {net0: "virtio=BC:24:11:AA:00:01,bridge=vmbr1"}
