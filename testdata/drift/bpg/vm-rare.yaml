declared:
  from:
    agent.wait_for_ip.disabled: true
    cpu.units: 200
    cpu.numa: true
    smbios.serial: one
    smbios.uuid: 5b710d2f-4ea2-4d49-9eaa-c18392a5f734
    efi_disk.file_format: raw
    hostpci.device: hostpci0
    hostpci.mapping: gpu
    virtiofs.mapping: share
    numa.device: numa0
    numa.cpus: 0-1
    numa.hostnodes: "0"
    numa.memory: 2048
    amd_sev.type: std
    initialization.user_account.password: long-enough-secret
  changes:
    units-deleted: {cpuunits: ""}
    serial: {smbios1: +serial=dHdv}
    product: {smbios1: +product=dHdv}
    uuid: {smbios1: +uuid=5b710d2f-4ea2-4d49-9eaa-c18392a5f735}
    format: {scsi0: +format=qcow2}
    efi-format: {efidisk0: +format=qcow2}
    rombar: {hostpci0: mapping=gpu}
    share-acl: {virtiofs0: "share,expose-acl=1"}
    numa-policy: {numa0: +policy=bind}
    sev: {amd-sev: +no-debug=1}
    password-deleted: {cipassword: ""}
    password-changed: {cipassword: another}
unset:
  from: {agent.wait_for_ip.disabled: true, disk.file_format: null}
  changes: &unset
    serial: {smbios1: "base64=1,serial=dHdv,uuid=5b710d2f-4ea2-4d49-9eaa-c18392a5f734"}
    uuid: {smbios1: uuid=5b710d2f-4ea2-4d49-9eaa-c18392a5f734}
    format: {scsi0: +format=qcow2}
    password: {cipassword: another}
clone:
  from: {clone.vm_id: 9000, agent.wait_for_ip.disabled: true, disk.size: 20, smbios.serial: one}
  changes: *unset
