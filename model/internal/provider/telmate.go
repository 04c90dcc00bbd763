package provider

import "strings"

var telmate = &Provider{
	Source: "telmate/proxmox", Name: "Telmate/proxmox",
	Releases: strings.Fields(`2.9.14
		3.0.1-rc1 3.0.1-rc2 3.0.1-rc3 3.0.1-rc4 3.0.1-rc5 3.0.1-rc6 3.0.1-rc7 3.0.1-rc8 3.0.1-rc9 3.0.1-rc10
		3.0.2-rc01 3.0.2-rc02 3.0.2-rc03 3.0.2-rc04 3.0.2-rc05 3.0.2-rc06 3.0.2-rc07 3.0.2-rc08 3.0.2-rc09`),
}

var telmateVM = &Type{
	Names: []string{"proxmox_vm_qemu"}, Provider: telmate, Kind: VM,
	Paths: Paths{
		Name: "name", VMID: "vmid", Node: "target_node target_nodes.0", Pool: "pool", Tags: "tags",
		Cores: "cpu.0.cores cores", Sockets: "cpu.0.sockets sockets", Memory: "memory", Balloon: "balloon",
		Started: "vm_state", Protection: "protection", Agent: "agent",
		CloudInit: "ipconfig0 ciuser", User: "ciuser", NetworkSnippet: "cicustom", CloneOf: "clone_id", CloneName: "clone",
	},
	Disks: []DiskList{
		{At: "disks.0.*.0.*.0.disk.0", Datastore: "storage", Size: "size", NeedsSize: true},
		{At: "disk.*", SlotField: "slot", Datastore: "storage", Size: "size", NeedsSize: true},
	},
	NICs: NICPaths{
		Device: "network.#", Bridge: "network.#.bridge", VLAN: "network.#.tag", MAC: "network.#.macaddr",
		Addresses: "ipconfig#", IPv4: "ipconfig#:ip", Gateway: "ipconfig#:gw", IPv6: "ipconfig#:ip6", Gateway6: "ipconfig#:gw6",
	},
	TagsAsText: true, ImportID: "{node}/qemu/{vmid}",
	Rules: Rules{Readings: []string{"id"}},
}

var telmateContainer = &Type{
	Names: []string{"proxmox_lxc"}, Provider: telmate, Kind: Container,
	Paths: Paths{
		Name: "hostname", VMID: "vmid", Node: "target_node", Pool: "pool", Tags: "tags", Cores: "cores", Memory: "memory",
		Started: "start", Template: "template", Protection: "protection", CloneName: "clone", Image: "ostemplate",
	},
	Disks: []DiskList{
		{At: "rootfs.0", SlotPrefix: "rootfs", Datastore: "storage", Size: "size"},
		{At: "mountpoint.*", SlotPrefix: "mp", SlotField: "slot", Datastore: "storage", Size: "size", MountPath: "mp"},
	},
	NICs: NICPaths{
		Device: "network.#", Bridge: "network.#.bridge", VLAN: "network.#.tag", MAC: "network.#.hwaddr",
		IPv4: "network.#.ip", Gateway: "network.#.gw", IPv6: "network.#.ip6", Gateway6: "network.#.gw6",
	},
	OffByDefault: true, TagsAsText: true, AllCores: true, ImportID: "{node}/lxc/{vmid}",
	Rules: Rules{Readings: []string{"id"}},
}
