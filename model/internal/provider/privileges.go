package provider

import "strings"

// Privileges says what Proxmox asks of whoever writes a resource.
type Privileges struct {
	// Config names the privilege on the guest that a change to a top-level attribute needs.
	Config map[string]string
	// RootOnly lists the patterns that only the root@pam login may set. Its tokens do not count.
	RootOnly []string
}

var bpgConfigPrivileges = map[string]string{
	"cpu": "VM.Config.CPU", "memory": "VM.Config.Memory", "disk": "VM.Config.Disk",
	"network_device": "VM.Config.Network", "network_interface": "VM.Config.Network", "node_name": "VM.Migrate",
	"tags": "VM.Config.Options", "description": "VM.Config.Options", "on_boot": "VM.Config.Options",
	"start_on_boot": "VM.Config.Options", "protection": "VM.Config.Options", "agent": "VM.Config.Options",
}

var bpgVMPrivileges = Privileges{
	Config: bpgConfigPrivileges,
	RootOnly: strings.Fields(`amd_sev cpu.affinity cpu.architecture kvm_arguments memory.hugepages memory.keep_hugepages
		hook_script_file_id hostpci.id usb.host`),
}

var bpgContainerPrivileges = Privileges{
	Config:   bpgConfigPrivileges,
	RootOnly: strings.Fields(`features.keyctl features.fuse features.mknod features.mount device_passthrough hook_script_file_id`),
}
