declared:
  from:
    cores: null
    cpu.cores: 2
    startup_shutdown: {}
    smbios.serial: one
    pci.id: "0"
    pci.raw_id: "0000:01:00.0"
    usb.id: 0
    usb.device_id: "1234:5678"
    rng.period: 1000
  changes:
    serial: {smbios1: +serial=dHdv}
    product: {smbios1: +product=dHdv}
    uuid: {smbios1: +uuid=5b710d2f-4ea2-4d49-9eaa-c18392a5f735}
    format: {scsi0: "nfs:{vmid}/vm-{vmid}-disk-0.qcow2,replicate=0,size=20G"}
    burst: {scsi0: +iops_rd_max_length=5}
    rombar: {hostpci0: +rombar=0}
    gpu: {hostpci0: +x-vga=1}
    vendor: {hostpci0: +vendor-id=0x1234}
    usb-device: {usb0: "host=1234:9999"}
    usb-port: {usb0: host=1-2}
    rng: {rng0: +max_bytes=2048}
trees:
  from:
    cores: null
    cpu.cores: 2
    startup_shutdown: {}
    pcis.pci1.mapping.mapping_id: gpu
    usbs.usb0.device.device_id: "1234:5678"
  changes:
    serial: {smbios1: "base64=1,serial=dHdv,uuid=5b710d2f-4ea2-4d49-9eaa-c18392a5f734"}
    pci-mapping: {hostpci1: mapping=other}
    pci-gpu: {hostpci1: +x-vga=1}
    pci-added: {hostpci2: mapping=other}
    pci-removed: {hostpci1: ""}
    usb-device: {usb0: "host=1234:9999"}
    usb3: {usb0: +usb3=1}
    host-disk: {scsi1: "/dev/disk/by-id/a,size=5G"}
older-names:
  from: {cores: null, cpu.cores: 2, startup_shutdown: {}, hostpci.host: "0000:01:00.0", hostpci.rombar: 1, usb.id: 0, usb.host: "1234:5678"}
  changes:
    pci: {hostpci0: "0000:02:00.0"}
    pcie: {hostpci0: +pcie=1}
    usb: {usb0: "host=1234:9999"}
