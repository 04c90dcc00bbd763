package provider

import (
	"fmt"
	"strings"
)

var telmateVM = &Type{
	Names: []string{"proxmox_vm_qemu"}, Provider: telmate, Kind: VM, Import: telmateVMImport, Refresh: telmateVMRefresh,
	Paths: Paths{
		Name: "name", VMID: "vmid", Node: "target_node current_node target_nodes.0", Pool: "pool", Tags: "tags",
		Cores: "cpu.0.cores cores", Sockets: "cpu.0.sockets sockets", Memory: "memory", Balloon: "balloon",
		Started: "vm_state power_state", Protection: "protection", Agent: "agent",
		Datastores: "efidisk.0.storage tpm_state.0.storage cloudinit_cdrom_storage", EFIType: "efidisk.0.efitype",
		CloudInit: "ipconfig0 ciuser", User: "ciuser", Password: "cipassword", Keys: "sshkeys", NetworkSnippet: "cicustom",
		CloneOf: "clone_id", CloneName: "clone", CloneFull: "full_clone",
	},
	Disks: []DiskList{
		{At: "disks.0.*.0.*.0.disk.0", Datastore: "storage", Size: "size"},
		{At: "disk.*", SlotOf: telmateDiskSlot, Datastore: "storage", Size: "size", Volume: "volume"},
	},
	NICs: NICPaths{
		Device: "network.#", Bridge: "network.#.bridge", VLAN: "network.#.tag", MAC: "network.#.macaddr",
		Model: "network.#.model", Firewall: "network.#.firewall",
		Addresses: "ipconfig#", IPv4: "ipconfig#:ip", Gateway: "ipconfig#:gw", IPv6: "ipconfig#:ip6", Gateway6: "ipconfig#:gw6",
	},
	TagsAsText: true, AllowsZeroCores: true, ImportID: "{node}/qemu/{vmid}", FailuresKnown: true,
	Privileges: telmateVMPrivileges,
	Rules:      telmateVMRules,
	Earlier:    telmateVMRevisions,
}

// telmateAddresses labels ipconfig0 to ipconfig15.
var telmateAddresses, telmateCloudInit = func() (map[string]string, string) {
	labels, patterns := map[string]string{}, "ciuser cipassword nameserver searchdomain"
	for i := range 16 {
		name := fmt.Sprint("ipconfig", i)
		labels[name], patterns = "address", patterns+" "+name
	}
	return labels, patterns
}()

// telmateColdDriveOptions are those that Proxmox cannot change on an attached disk.
const telmateColdDriveOptions = "disk.asyncio disk.cache disk.discard disk.emulatessd disk.iothread disk.readonly"

// The rules use the paths that respellTelmateVM returns. MayRestart marks changes that depend on the hotplug setting.
var telmateVMRules = Rules{
	Respell: respellTelmateVM,
	Effects: byEffect(map[Effect]string{
		Replaces: `vmid clone clone_id full_clone pxe os_network_config ssh_user force_recreate_on_change_of cicustom tpm_state
			efidisk.efitype efidisk.pre_enrolled_keys`,
		NeedsPowerOff: `efidisk.storage efidisk.format`,
		NeedsRestart: `agent args bios boot bootdisk kvm machine qemu_os scsihw cpu vga serial smbios rng pci hostpci ciupgrade
			disk.type disk.passthrough ` + telmateColdDriveOptions + " " + telmateCloudInit,
		MayRestart: `memory cpu.vcores tablet usb network.model network.macaddr network.queues network.mtu disk.file disk.disk_file`,
		NotKnown:   `disk.slot network.id`,
		Live: `name description tags start_at_node_boot startup startup_shutdown protection pool hastate hagroup hotplug balloon sshkeys
			target_node target_nodes vm_state cpu.limit cpu.units
			network.bridge network.firewall network.link_down network.rate network.tag
			disk.size disk.storage disk.format disk.iso disk.backup disk.replicate disk.serial disk.wwn
			disk.iops_r_burst disk.iops_r_burst_length disk.iops_r_concurrent disk.iops_wr_burst disk.iops_wr_burst_length
			disk.iops_wr_concurrent disk.mbps_r_burst disk.mbps_r_concurrent disk.mbps_wr_burst disk.mbps_wr_concurrent
			additional_wait agent_timeout automatic_reboot automatic_reboot_severity ci_wait clone_wait define_connection_info
			force_create os_type skip_ipv4 skip_ipv6 ssh_forward_ip ssh_private_key timeouts`,
	}),
	Defaults: merged(telmateStartupDefaults, map[string]string{
		"additional_wait": "5", "agent_timeout": "90", "automatic_reboot": "true", "automatic_reboot_severity": "error",
		"bios": "seabios", "clone_wait": "10", "define_connection_info": "true", "description": telmateDescription,
		"full_clone": "true", "hotplug": defaultHotplug, "kvm": "true", "memory": "512", "scsihw": "lsi", "tablet": "true",
		"vm_state": "running", "cpu.cores": "1", "cpu.sockets": "1", "cpu.type": "host", "vga.type": "std", "serial.type": "socket",
		"disk.type": "disk", "disk.backup": "true", "disk.format": "raw", "network.bridge": "nat", "pci.rombar": "true",
		"efidisk.efitype": "4m", "efidisk.format": "raw", "tpm_state.version": "v2.0", "rng.limit": "1024", "rng.source": "/dev/urandom",
	}),
	// The last three are not computed, but the provider suppresses the diff when they are removed.
	Computed:       strings.Fields(`vmid boot bootdisk network.macaddr smbios.uuid machine qemu_os ci_wait`),
	ComputedBlocks: []string{"smbios", "efidisk"},
	Readings: strings.Fields(`id current_node default_ipv4_address default_ipv6_address linked_vmid reboot_required ssh_host ssh_port
		unused_disk disk.id disk.linked_disk_id`),
	FreeText:    []string{"args", "os_network_config"},
	AlwaysShown: []string{"size", "storage", "bridge"},
	Labels: merged(telmateLabels, telmateAddresses, map[string]string{
		"clone": "template", "clone_id": "template", "vm_state": "power", "balloon": "balloon minimum",
		"cpu.cores": "cores", "cpu.sockets": "sockets", "cpu.type": "CPU type", "cpu.vcores": "vCPUs",
		"disk.size": "disk size", "disk.storage": "disk datastore", "network.macaddr": "MAC",
		"ciuser": "user", "cipassword": "password", "sshkeys": "SSH keys", "cicustom": "cloud-init snippets",
	}),
	Units: map[string]Unit{"memory": MiB, "balloon": MiB, "vga.memory": MiB, "disk.size": GiB},
	Equivalents: map[string]func(before, after string) bool{
		"tags": sameTags, "description": sameTrimmed, "sshkeys": sameWords, "nameserver": sameWords, "os_network_config": sameTrimmed,
		"ssh_private_key": sameTrimmed, "network.macaddr": strings.EqualFold, "disk.size": sameSize, "target_nodes": sameMembers(ListSeparator),
		"vm_state": func(_, after string) bool { return after == "started" },
	},
	Blocks: map[string]Block{
		"disk":      {Added: MayRestart, Removed: MayRestart, SlotField: "slot", Exact: true},
		"network":   {Added: MayRestart, Removed: MayRestart, SlotField: "id", SlotPrefix: "net", Exact: true},
		"usb":       {Added: MayRestart, Removed: MayRestart, SlotField: "id", SlotPrefix: "usb"},
		"pci":       {Added: NeedsRestart, Removed: NeedsRestart, SlotField: "id", SlotPrefix: "hostpci"},
		"hostpci":   {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "hostpci"},
		"serial":    {Added: NeedsRestart, Removed: NeedsRestart, SlotField: "id", SlotPrefix: "serial"},
		"rng":       {Added: NeedsRestart, Removed: NeedsRestart},
		"vga":       {Added: NeedsRestart, Removed: Live},
		"efidisk":   {Added: Replaces, Removed: Replaces},
		"tpm_state": {Added: Replaces, Removed: Replaces},
	},
	Power:       Power{Permit: "automatic_reboot"},
	Refinements: telmateVMRefinements,
	Checks:      telmateVMChecks,
}

var telmateVMRevisions = []Revision{
	{Span: Span{Before: "3.0.2-rc09"}, NotComputed: []string{"efidisk"}},
	{Span: Span{Before: "3.0.2-rc08"}, Effects: byEffect(map[Effect]string{Replaces: "efidisk"})},
	// These releases always reboot for these attributes, even if Proxmox reports nothing pending.
	{
		Span:    Span{Before: telmateReadsPending},
		Effects: byEffect(map[Effect]string{NeedsRestart: "balloon hotplug os_type sshkeys usb"}),
		Blocks: map[string]Block{
			"usb": {Added: NeedsRestart, Removed: NeedsRestart, SlotField: "id", SlotPrefix: "usb"},
			"vga": {Added: NeedsRestart, Removed: NeedsRestart},
		},
	},
	{Span: Span{Before: "3.0.2-rc04"}, Edit: stopProtected},
	{Span: Span{Before: "3.0.2-rc02"}, Computed: []string{"tags"}},
	// Any change to the cpu block reboots, even when the block only is added or removed.
	{
		Span:    Span{From: "3.0.1-rc9", Before: "3.0.2-rc02"},
		Effects: byEffect(map[Effect]string{NeedsRestart: "cpu cpu_type cores sockets numa", MayRestart: "vcpus"}),
		Blocks:  map[string]Block{"cpu": {Added: NeedsRestart, Removed: NeedsRestart}},
		Edit: func(r *Rules) {
			r.Respell = respellTelmateDevices
			r.Defaults["cpu_type"], r.Defaults["sockets"] = "host", "1"
		},
	},
	{Span: Span{Before: "3.0.1-rc9"}, Edit: func(r *Rules) { r.Respell = respellWithEmptyDrives }},
	{Span: Span{Before: "3.0.1-rc7"}, Defaults: map[string]string{"agent_timeout": "60"}},
	{Span: Span{Before: "3.0.1-rc6"}, Defaults: map[string]string{"description": ""}},
	{
		Span:     Span{Before: "3.0.1-rc5"},
		Defaults: map[string]string{"network.tag": "-1"},
		Computed: []string{"network.queues", "network.rate"},
	},
	{Span: Span{Before: "3.0.1-rc4"}, Computed: []string{"nameserver", "searchdomain"}},
	{
		Span: Span{Before: "3.0.1-rc2"},
		Effects: byEffect(map[Effect]string{
			Replaces: "iso", NeedsRestart: "cloudinit_cdrom_storage", Live: "oncreate preprovision guest_agent_ready_timeout",
		}),
		Defaults: map[string]string{"preprovision": "true", "guest_agent_ready_timeout": "100", "vlan": "-1"},
	},
	// In these releases, a value that a clone inherited shows as a change in every plan unless the files set it.
	{Span: Span{Before: "3.0.1-rc2"}, NotComputed: []string{"qemu_os"}},
	{Span: Span{Before: "3.0.1-rc2"}, NotComputed: []string{"machine"}},
	// This release accepts 2.9's disk blocks but ignores them. Only the disks tree has an effect.
	{Span: Span{From: telmate3, Before: "3.0.1-rc2"}, Edit: func(r *Rules) { r.Respell = respellWithoutDiskBlocks }},
	telmateVMBefore3,
}

// telmateVMBefore3 describes 2.9, which reboots only for a fixed list of attributes, matches disks by index, and
// never removes a device.
var telmateVMBefore3 = Revision{
	Span: Span{Before: telmate3},
	Effects: byEffect(map[Effect]string{
		NeedsRestart: `disk.size disk.ssd disk.iothread disk.discard disk.cache`,
		NotKnown:     `disk`,
		Live: `args tablet cloudinit_cdrom_storage memory cpu.cores cpu.sockets cpu.vcores network.model network.macaddr network.queues
			network.mtu disk.type disk.slot disk.storage disk.format disk.backup disk.replicate disk.aio disk.volume disk.file disk.media
			disk.mbps disk.mbps_rd disk.mbps_rd_max disk.mbps_wr disk.mbps_wr_max disk.iops disk.iops_max disk.iops_max_length
			disk.iops_rd disk.iops_rd_max disk.iops_rd_max_length disk.iops_wr disk.iops_wr_max disk.iops_wr_max_length`,
	}),
	Defaults:    map[string]string{"oncreate": "true", "disk.cache": "none", "disk.type": "", "disk.format": ""},
	Computed:    strings.Fields(`disk.format disk.volume disk.file disk.media disk.slot`),
	NotComputed: []string{"tags"},
	Blocks: map[string]Block{
		"disk":    {Added: Live, Removed: Live, SlotPrefix: "disk"},
		"network": {Added: Live, Removed: Live, SlotPrefix: "net"},
	},
	Edit: func(r *Rules) {
		r.Respell, r.Readings = respellTelmateNames, append(r.Readings, "disk.storage_type")
	},
}

func sameWords(before, after string) bool {
	words := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, ",", " ")), " ") }
	return words(before) == words(after)
}
