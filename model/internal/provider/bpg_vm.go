package provider

import "strings"

var bpgVM = &Type{
	Names: []string{"proxmox_virtual_environment_vm"}, Provider: bpg, Kind: VM, Import: bpgVMImport, Refresh: bpgVMRefresh,
	Paths: Paths{
		Name: "name", VMID: "vm_id", Node: "node_name", Pool: "pool_id", Tags: "tags",
		Cores: "cpu.0.cores", Sockets: "cpu.0.sockets", Memory: "memory.0.dedicated", Balloon: "memory.0.floating",
		Started: "started", Template: "template", Protection: "protection", Disk: "disk.0.size",
		Datastores: "initialization.0.datastore_id efi_disk.0.datastore_id tpm_state.0.datastore_id clone.0.datastore_id",
		BootOrder:  "boot_order", EFIType: "efi_disk.0.type", Migrate: "migrate", StopOnDestroy: "stop_on_destroy",
		Agent: "agent.0.enabled", AgentWaitOff: "agent.0.wait_for_ip.0.disabled", AgentWaitIPv4: "agent.0.wait_for_ip.0.ipv4",
		CloudInit: "initialization", User: "initialization.0.user_account.0.username",
		Password: "initialization.0.user_account.0.password", Keys: "initialization.0.user_account.0.keys",
		Snippets:    bpgSnippets,
		UserSnippet: "initialization.0.user_data_file_id", NetworkSnippet: "initialization.0.network_data_file_id",
		MetaSnippet: "initialization.0.meta_data_file_id",
		Clone:       "clone", CloneOf: "clone.0.vm_id", CloneNode: "clone.0.node_name", CloneFull: "clone.0.full",
	},
	Disks: []DiskList{{
		At: "disk.*", SlotField: "interface", Datastore: "datastore_id", Size: "size", Volume: "path_in_datastore",
		ImportFrom: "import_from", UploadFrom: "file_id", Positional: true,
	}},
	NICs:     bpgNICs("network_device.#", "network_device.#.model"),
	IDIsVMID: true, ImportID: "{node}/{vmid}", FailuresKnown: true,
	Privileges: bpgVMPrivileges,
	Rules:      bpgVMRules,
	Earlier:    bpgVMEarlier,
}

var bpgVMRules = Rules{
	Effects: byEffect(map[Effect]string{
		Replaces: `vm_id node_name clone disk.file_id efi_disk.type tpm_state.version initialization.type
			initialization.user_data_file_id initialization.vendor_data_file_id
			initialization.network_data_file_id initialization.meta_data_file_id`,
		NeedsPowerOff: `template tpm_state disk.datastore_id efi_disk.datastore_id
			initialization.datastore_id initialization.interface initialization.file_format`,
		NeedsRestart: `cpu memory initialization agent acpi bios boot_order keyboard_layout kvm_arguments machine
			scsi_hardware tablet_device operating_system audio_device efi_disk hostpci usb numa rng serial_device
			vga virtiofs watchdog amd_sev disk.aio disk.queues`,
		// Disks are matched by interface, so it only shows up as a difference when its value is unknown.
		NotKnown: `disk.interface`,
		Live: `name description tags on_boot protection hotplug hook_script_file_id startup smbios cdrom pool_id
			started migrate reboot reboot_after_update stop_on_destroy purge_on_destroy mac_addresses
			delete_unreferenced_disks_on_destroy timeout_clone timeout_create timeout_migrate timeout_move_disk
			timeout_reboot timeout_shutdown_vm timeout_start_vm timeout_stop_vm
			disk.size disk.cache disk.discard disk.ssd disk.iothread disk.backup disk.replicate disk.serial disk.speed
			disk.import_from disk.file_format disk.path_in_datastore
			network_device.bridge network_device.disconnected network_device.enabled network_device.firewall
			network_device.mac_address network_device.model network_device.mtu network_device.queues
			network_device.rate_limit network_device.trunks network_device.vlan_id`,
	}),
	Defaults: map[string]string{
		"acpi": "true", "bios": "seabios", "keyboard_layout": "en-us", "on_boot": "true", "started": "true",
		"reboot_after_update": "true", "scsi_hardware": "virtio-scsi-pci", "tablet_device": "true",
		"purge_on_destroy": "true", "delete_unreferenced_disks_on_destroy": "true", "hotplug": defaultHotplug,
		"timeout_clone": "1800", "timeout_create": "1800", "timeout_migrate": "1800", "timeout_move_disk": "1800",
		"timeout_reboot": "1800", "timeout_shutdown_vm": "1800", "timeout_start_vm": "1800", "timeout_stop_vm": "300",
		"agent.timeout": "15m", "agent.type": "virtio", "amd_sev.type": "std", "amd_sev.allow_smt": "true",
		"audio_device.device": "intel-hda", "audio_device.driver": "spice", "audio_device.enabled": "true",
		"cdrom.interface": "ide3", "clone.full": "true", "clone.retries": "1",
		"cpu.cores": "1", "cpu.sockets": "1", "cpu.type": "qemu64", "memory.dedicated": "512",
		"disk.aio": "io_uring", "disk.backup": "true", "disk.cache": "none", "disk.datastore_id": "local-lvm",
		"disk.discard": "ignore", "disk.replicate": "true", "disk.size": "8",
		"efi_disk.datastore_id": "local-lvm", "efi_disk.type": "2m", "initialization.datastore_id": "local-lvm",
		"network_device.bridge": "vmbr0", "network_device.enabled": "true", "network_device.model": "virtio",
		"numa.policy": "preferred", "operating_system.type": "other", "serial_device.device": "socket",
		"startup.order": "-1", "startup.up_delay": "-1", "startup.down_delay": "-1",
		"tpm_state.datastore_id": "local-lvm", "tpm_state.version": "v2.0", "vga.memory": "16", "vga.type": "std",
		"virtiofs.cache": "auto", "watchdog.action": "none", "watchdog.model": "i6300esb",
	},
	Computed: strings.Fields(`vm_id boot_order hotplug pool_id cpu.units disk.file_format disk.path_in_datastore
		efi_disk.file_format network_device.mac_address rng.max_bytes rng.period smbios.uuid
		initialization.file_format initialization.interface initialization.type initialization.upgrade
		initialization.user_data_file_id initialization.vendor_data_file_id
		initialization.network_data_file_id initialization.meta_data_file_id`),
	Readings: strings.Fields(`id ipv4_addresses ipv6_addresses mac_addresses network_interface_names`),
	Labels: merged(bpgLabels, map[string]string{
		"cpu.sockets": "sockets", "cpu.type": "CPU type", "memory.floating": "balloon minimum",
		"agent.enabled": "agent", "initialization": "cloud-init",
		"initialization.user_account.username": "user", "initialization.datastore_id": "cloud-init datastore",
		"initialization.user_data_file_id": "user data", "initialization.vendor_data_file_id": "vendor data",
		"initialization.network_data_file_id": "network data", "initialization.meta_data_file_id": "meta data",
		"network_device.vlan_id": "VLAN", "network_device.mac_address": "MAC", "disk.import_from": "image",
	}),
	Units: map[string]Unit{
		"memory.dedicated": MiB, "memory.floating": MiB, "memory.shared": MiB,
		"vga.memory": MiB, "numa.memory": MiB, "disk.size": GiB,
	},
	Equivalents: map[string]func(before, after string) bool{
		"tags":                       sameMembers(ListSeparator),
		"hotplug":                    sameMembers(","),
		"description":                sameTrimmed,
		"network_device.mac_address": strings.EqualFold,
		bpgPassword:                  maskedByProxmox,
	},
	Blocks: map[string]Block{
		"disk":             {Added: Live, Removed: Live, SlotField: "interface", Exact: true, InheritedWhole: true},
		"network_device":   {Added: Live, Removed: Live, SlotPrefix: "net", Placeholder: "model"},
		"hostpci":          {Added: NeedsRestart, Removed: NeedsRestart, SlotField: "device", Exact: true},
		"numa":             {Added: NeedsRestart, Removed: NeedsRestart, SlotField: "device", Exact: true},
		"usb":              {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "usb"},
		"serial_device":    {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "serial", Placeholder: "device"},
		"virtiofs":         {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "virtiofs"},
		"cpu":              {ByField: true, Exact: true, Placeholder: "hotplugged"},
		"memory":           {ByField: true, Exact: true, Placeholder: "shared"},
		"agent":            {ByField: true, Exact: true, Placeholder: "type"},
		"audio_device":     {ByField: true, Placeholder: "device"},
		"operating_system": {ByField: true, Placeholder: "type"},
		"watchdog":         {ByField: true, Placeholder: "model"},
		"efi_disk":         {Added: NeedsRestart, Removed: NeedsRestart, Placeholder: "type"},
		"tpm_state":        {Added: NeedsPowerOff, Removed: NeedsPowerOff, Placeholder: "version"},
		"initialization":   {Added: NeedsPowerOff, Removed: NeedsRestart},
		"clone":            {Added: Replaces, Removed: Replaces, Exact: true},
		"amd_sev":          {Added: Replaces, Removed: Replaces},
	},
	ZeroCounts:       strings.Fields(`numa.hostnodes numa.cpus cpu.affinity initialization.upgrade`),
	ComputedBlocks:   []string{"vga", "network_device"},
	CreatedWithBlock: []string{"efi_disk.type", "tpm_state.version"},
	AlwaysShown:      bpgAlwaysShown,
	Power:            Power{Permit: "reboot_after_update", Cuts: cutsWithoutAgent, StopsProtected: true},
	Refinements:      bpgVMRefinements,
	Checks:           bpgVMChecks,
}
