package provider

var bpgBareVM = &Type{
	Names: []string{"proxmox_vm", "proxmox_virtual_environment_vm2"}, Provider: bpg, Kind: VM,
	Paths:        Paths{Name: "name", VMID: "id", Node: "node_name", Tags: "tags", Cores: "cpu.cores", Sockets: "cpu.sockets", Template: "template"},
	OffByDefault: true, ImportID: "{node}/{vmid}",
	Rules: Rules{},
}

var bpgClonedVM = &Type{
	Names: []string{"proxmox_cloned_vm", "proxmox_virtual_environment_cloned_vm"}, Provider: bpg, Kind: VM,
	Paths: Paths{Name: "name", VMID: "id", Node: "node_name", Tags: "tags", Cores: "cpu.cores", Sockets: "cpu.sockets", Started: "started"},
	Rules: Rules{},
}
