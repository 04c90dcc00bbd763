package provider

// These tables follow the provider's read functions: vmReadCustom, vmReadPrimitiveValues and containerRead.

const (
	bpgInit    = "initialization.0."
	bpgAccount = bpgInit + "user_account.0."
	// bpgAnyAddress lists the paths that show whether a guest has an ip_config.
	bpgAnyAddress = bpgInit + "ip_config.0.ipv4.0.address " + bpgInit + "ip_config.0.ipv6.0.address " +
		bpgInit + "ip_config.1.ipv4.0.address"
)

var (
	bpgStartup = []Reading{
		{"startup.0.order", "startup:|order", "-1", asNumber},
		{"startup.0.up_delay", "startup:up", "-1", asNumber},
		{"startup.0.down_delay", "startup:down", "-1", asNumber},
	}
	bpgAddressFields = []Reading{
		{"ipv4.0.address", ":ip", "", asText}, {"ipv4.0.gateway", ":gw", "", asText},
		{"ipv6.0.address", ":ip6", "", asText}, {"ipv6.0.gateway", ":gw6", "", asText},
	}
	bpgDNS = []Reading{{bpgInit + "dns.0.domain", "searchdomain", "", asText}, {bpgInit + "dns.0.servers", "nameserver", "", asList(" ")}}
)

var bpgVMRefresh = &Refresh{
	Pool: true, SkipsFirstTags: true,
	Options: []OptionGroup{
		{When{CloneNeeds: "cpu.0.cores"}, []Reading{
			{"cpu.0.cores", "cores", "1", asNumber}, {"cpu.0.sockets", "sockets", "1", asNumber},
			{"cpu.0.type", "cpu:|cputype", "qemu64", asText}, {"cpu.0.flags", "cpu:flags", "", asList(";")},
			{"cpu.0.hotplugged", "vcpus", "0", asNumber}, {"cpu.0.limit", "cpulimit", "0", asNumber}, {"cpu.0.numa", "numa", "", asFlag},
			{"cpu.0.units", "cpuunits", kept, asNumber}, {"cpu.0.affinity", "affinity", "", asText},
			{"cpu.0.architecture", "arch", kept, asText},
		}},
		{When{Needs: "cpu.0.units", Span: Span{From: "0.89.0"}}, []Reading{{"cpu.0.units", "cpuunits", "0", asNumber}}},
		{When{Unless: "clone.0.vm_id"}, smbiosReadings()},
		{When{Needs: "smbios.0.uuid", Unless: "clone.0.vm_id"}, []Reading{{"smbios.0.uuid", "smbios1:uuid", "", asText}}},
		{When{CloneNeeds: "memory.0.dedicated"}, []Reading{
			{"memory.0.dedicated", "memory:|current", kept, asMiB}, {"memory.0.floating", "balloon", "0", asMiB},
			{"memory.0.shared", "ivshmem:size", "0", asMiB}, {"memory.0.hugepages", "hugepages", "", asText},
			{"memory.0.keep_hugepages", "keephugepages", "", asFlag},
		}},
		{When{CloneNeeds: "agent.0.enabled"}, []Reading{
			{"agent.0.enabled", "agent:|enabled", "", asFlag}, {"agent.0.trim", "agent:fstrim_cloned_disks", "", asFlag},
			{"agent.0.type", "agent:type", "virtio", asText},
		}},
		{When{CloneSkipsDefault: true}, []Reading{
			{"protection", "protection", "", asFlag}, {"bios", "bios", "seabios", asText}, {"machine", "machine", "", asText},
			{"description", "description", "", asProse}, {"acpi", "acpi", "1", asFlag}, {"kvm_arguments", "args", "", asProse},
			{"keyboard_layout", "keyboard", "en-us", asText}, {"tablet_device", "tablet", "1", asFlag},
			{"scsi_hardware", "scsihw", kept, asText}, {"template", "template", "", asFlag},
		}},
		{When{CloneSkipsDefault: true, Span: Span{From: "0.108.0"}}, []Reading{{"hook_script_file_id", "hookscript", "", asText}}},
		{When{Span: Span{From: "0.88.0"}}, []Reading{{"on_boot", "onboot", "", asFlag}, {"boot_order", "boot:order", "", asList(";")}}},
		{When{Needs: "hotplug"}, []Reading{{"hotplug", "hotplug", kept, asMembers}}},
		{When{CloneNeeds: "operating_system.0.type"}, []Reading{{"operating_system.0.type", "ostype", "", asText}}},
		{When{CloneNeeds: "startup.0.order"}, bpgStartup},
		{When{}, []Reading{
			{"vga.0.type", "vga:|type", "std", asText}, {"vga.0.memory", "vga:memory", "16", asMiB},
			{"vga.0.clipboard", "vga:clipboard", "", asText}, {"watchdog.0.enabled", "watchdog", "", asPresent},
		}},
		{When{Needs: "watchdog.0.enabled"}, []Reading{
			{"watchdog.0.action", "watchdog:action", kept, asText}, {"watchdog.0.model", "watchdog:|model", kept, asText},
		}},
		{When{CloneNeeds: "amd_sev.0.type"}, []Reading{{"amd_sev.0.type", "amd-sev:|type", "", asText}}},
		{When{Needs: "amd_sev.0.type"}, []Reading{
			{"amd_sev.0.allow_smt", "amd-sev:allow-smt", kept, asFlag}, {"amd_sev.0.kernel_hashes", "amd-sev:kernel-hashes", "", asFlag},
			{"amd_sev.0.no_debug", "amd-sev:no-debug", "", asFlag}, {"amd_sev.0.no_key_sharing", "amd-sev:no-key-sharing", "", asFlag},
		}},
		{When{Needs: bpgAccount + "password"}, []Reading{{bpgAccount + "password", "cipassword", "", asPassword}}},
		{When{CloneNeeds: bpgAccount + "username " + bpgAccount + "keys.0 " + bpgAccount + "password"}, []Reading{
			{bpgAccount + "username", "ciuser", "", asText}, {bpgAccount + "keys", "sshkeys", "", asKeyList},
		}},
		{When{CloneNeeds: bpgInit + "dns.0.domain " + bpgInit + "dns.0.servers.0", Unless: bpgInit + "dns.0.server"}, bpgDNS},
		{When{Needs: bpgInit + "datastore_id"}, []Reading{
			{bpgInit + "user_data_file_id", "cicustom:user", "", asText}, {bpgInit + "vendor_data_file_id", "cicustom:vendor", "", asText},
			{bpgInit + "network_data_file_id", "cicustom:network", "", asText},
			{bpgInit + "meta_data_file_id", "cicustom:meta", "", asText},
			{bpgInit + "type", "citype", "", asText}, {bpgInit + "upgrade", "ciupgrade", "1", asFlag},
		}},
	},
	Devices: []DeviceList{
		{
			Noun: "NIC", Buses: []string{"net"}, At: "network_device.*", Marker: "model bridge",
			Fields: []Reading{
				{"bridge", ":bridge", "", asText}, {"vlan_id", ":tag", "0", asNumber}, {"model", ":*", "", asNICModel},
				{"mac_address", ":*", "", asNICMAC}, {"firewall", ":firewall", "", asFlag}, {"disconnected", ":link_down", "", asFlag},
				{"mtu", ":mtu", "0", asNumber}, {"queues", ":queues", "0", asNumber}, {"rate_limit", ":rate", "0", asNumber},
				{"trunks", ":trunks", "", asText},
			},
		},
		{
			When: When{CloneNeeds: bpgAnyAddress}, Buses: []string{"ipconfig"}, At: bpgInit + "ip_config.*",
			Marker: "ipv4.0.address ipv6.0.address", Fields: bpgAddressFields, FieldsOnly: true,
		},
		{
			Noun: diskNoun, Buses: driveBuses, Holds: isDisk, At: "disk.*", Pairing: ByField, SlotField: "interface", Marker: "interface",
			Sees: neverSeen,
			Fields: []Reading{
				{"size", sizeKey, kept, asWholeGiB}, {"datastore_id", volumeKeys, "", asDatastoreOnly},
				{"aio", ":aio", "io_uring", asText}, {"backup", ":backup", "1", asFlag}, {"cache", ":cache", "none", asText},
				{"discard", ":discard", "ignore", asText}, {"iothread", ":iothread", "", asFlag}, {"queues", ":queues", "0", asNumber},
				{"replicate", ":replicate", "1", asFlag}, {"serial", ":serial", "", asText}, {"ssd", ":ssd", "", asFlag},
				{"file_format", ":*", kept, asFormat},
				{"speed.0.read", ":mbps_rd", "0", asNumber}, {"speed.0.read_burstable", ":mbps_rd_max", "0", asNumber},
				{"speed.0.write", ":mbps_wr", "0", asNumber}, {"speed.0.write_burstable", ":mbps_wr_max", "0", asNumber},
				{"speed.0.iops_read", ":iops_rd", "0", asNumber}, {"speed.0.iops_read_burstable", ":iops_rd_max", "0", asNumber},
				{"speed.0.iops_write", ":iops_wr", "0", asNumber}, {"speed.0.iops_write_burstable", ":iops_wr_max", "0", asNumber},
			},
		},
		{
			Noun: "cloud-init drive", Buses: driveBuses, Holds: isCloudInitDrive, At: "initialization.*", Pairing: ByField,
			SlotField: "interface", Marker: "interface", Sees: seenWhileEmpty,
			Fields: []Reading{{"datastore_id", volumeKeys, "", asDatastore}, {"file_format", ":*", kept, asFormat}},
		},
		{
			Noun: "CD-ROM", Buses: driveBuses, Holds: isCDROM, At: "cdrom.*", Pairing: ByField, SlotField: "interface", Marker: "file_id",
			Sees: neverSeen, Fields: []Reading{{"file_id", volumeKeys, "", asText}},
		},
		{
			When: When{Unless: "cdrom.0.interface"}, Noun: "CD-ROM", Buses: driveBuses, Holds: isCDROM, At: "cdrom.*", Pairing: ByField,
			SlotField: "interface", Marker: "interface", Sees: seenUnlessInherited, Fields: []Reading{{"file_id", volumeKeys, "", asText}},
			Skips: func(_ Values, slot string) bool { return slot != "ide3" },
		},
		{
			Noun: "EFI disk", Buses: []string{"efidisk"}, At: "efi_disk.*", Marker: "datastore_id", Sees: seenUnlessInherited,
			KeepsLast: true,
			Fields: []Reading{
				{"datastore_id", volumeKeys, "", asDatastore}, {"type", ":efitype", "2m", asText},
				{"pre_enrolled_keys", ":pre-enrolled-keys", "", asFlag}, {"file_format", ":*", kept, asFormat},
			},
		},
		{
			Noun: "TPM", Buses: []string{"tpmstate"}, At: "tpm_state.*", Marker: "datastore_id", Sees: seenUnlessInherited,
			KeepsLast: true,
			Fields:    []Reading{{"datastore_id", volumeKeys, "", asDatastore}, {"version", ":version", "v2.0", asText}},
		},
		{
			Noun: "serial port", Buses: []string{"serial"}, At: "serial_device.*", Marker: "device", Sees: seenUnlessInherited,
			Fields: []Reading{{"device", ":*", "", asText}},
		},
		{
			Noun: "PCI device", Buses: []string{"hostpci"}, At: "hostpci.*", Pairing: ByField, SlotField: "device", Marker: "device",
			Sees: seenUnlessInherited,
			Fields: []Reading{
				{"id", ":|host", "", asText}, {"mapping", ":mapping", "", asText}, {"mdev", ":mdev", "", asText},
				{"pcie", ":pcie", "", asFlag},
				{"rombar", ":rombar", "1", asFlag}, {"rom_file", ":romfile", "", asText}, {"xvga", ":x-vga", "", asFlag},
			},
		},
		{
			Noun: "USB device", Buses: []string{"usb"}, At: "usb.*", Pairing: InOrder, Marker: "host mapping", Sees: seenUnlessInherited,
			Fields: []Reading{{"host", ":|host", "", asText}, {"mapping", ":mapping", "", asText}, {"usb3", ":usb3", "", asFlag}},
		},
		{
			Noun: "audio device", Buses: []string{"audio"}, At: "audio_device.*", Marker: "device", Sees: seenUnlessInherited,
			Fields: []Reading{{"device", ":device", "", asText}, {"driver", ":driver", kept, asText}},
		},
		{
			When: When{Span: Span{From: "0.72.0"}},
			Noun: "random source", Buses: []string{"rng"}, At: "rng.*", Marker: "source", Sees: seenUnlessInherited, KeepsLast: true,
			Fields: []Reading{
				{"source", ":|source", "", asText}, {"max_bytes", ":max_bytes", kept, asNumber}, {"period", ":period", kept, asNumber},
			},
		},
		{
			When: When{Span: Span{From: "0.76.0"}},
			Noun: "share", Buses: []string{"virtiofs"}, At: "virtiofs.*", Pairing: InOrder, Marker: "mapping", Sees: seenUnlessInherited,
			Fields: []Reading{
				{"mapping", ":|dirid", "", asText}, {"cache", ":cache", "auto", asText}, {"direct_io", ":direct-io", "", asFlag},
				{"expose_acl", ":expose-acl", "", asFlag}, {"expose_xattr", ":expose-xattr|expose-acl", "", asFlag},
			},
		},
		{
			Noun: "NUMA node", Buses: []string{"numa"}, At: "numa.*", Pairing: ByField, SlotField: "device", Marker: "device",
			Sees: neverSeen, KeepsLast: true,
			Fields: []Reading{
				{"cpus", ":cpus", "", asText}, {"hostnodes", ":hostnodes", "", asText}, {"memory", ":memory", "", asMiB},
				{"policy", ":policy", kept, asText},
			},
		},
	},
}

var bpgContainerRefresh = &Refresh{
	SkipsFirstTags: true,
	Options: []OptionGroup{
		{When{CloneNeeds: "cpu.0.cores"}, []Reading{
			{"cpu.0.cores", "cores", "1", asNumber}, {"cpu.0.architecture", "arch", "amd64", asText},
			{"cpu.0.limit", "cpulimit", "0", asNumber}, {"cpu.0.units", "cpuunits", kept, asNumber},
		}},
		{When{CloneNeeds: "memory.0.dedicated"}, []Reading{
			{"memory.0.dedicated", "memory", kept, asMiB}, {"memory.0.swap", "swap", "0", asMiB},
		}},
		{When{CloneSkipsDefault: true}, []Reading{
			{"protection", "protection", "", asFlag}, {"description", "description", "", asProse}, {"template", "template", "", asFlag},
		}},
		{When{CloneSkipsDefault: true, Span: Span{From: "0.74.1"}}, []Reading{{"unprivileged", "unprivileged", "", asFlag}}},
		{When{Needs: "cpu.0.units", Span: Span{From: "0.102.0"}}, []Reading{{"cpu.0.units", "cpuunits", "0", asNumber}}},
		{When{Span: Span{From: "0.89.0"}}, []Reading{{"environment_variables", "env", "", asEnvironment}}},
		{When{CloneNeeds: bpgInit + "hostname", Span: Span{From: "0.98.0"}}, []Reading{{bpgInit + "entrypoint", "entrypoint", "", asText}}},
		{When{Needs: bpgInit + "dns.0.server"}, []Reading{bpgDNS[0], {bpgInit + "dns.0.server", "nameserver", "", asText}}},
		{When{CloneSkipsDefault: true, Span: Span{From: "0.106.0"}}, []Reading{
			{"start_on_boot", "onboot", "", asFlag}, {"hook_script_file_id", "hookscript", "", asText},
		}},
		{When{CloneNeeds: "features.0.nesting", Span: Span{From: "0.106.0"}}, []Reading{
			{"features.0.nesting", "features:nesting", "", asFlag}, {"features.0.fuse", "features:fuse", "", asFlag},
			{"features.0.keyctl", "features:keyctl", "", asFlag}, {"features.0.mknod", "features:mknod", "", asFlag},
			{"features.0.mount", "features:mount", "", asList(";")},
		}},
		{When{CloneNeeds: "console.0.enabled"}, []Reading{
			{"console.0.enabled", "console", "1", asFlag}, {"console.0.type", "cmode", "tty", asText},
			{"console.0.tty_count", "tty", "2", asNumber},
		}},
		{When{Needs: "disk.0.size"}, []Reading{{"disk.0.datastore_id", "rootfs" + volumeKeys, kept, asDatastore}}},
		{When{Needs: "disk.0.size", CloneSkipsDefault: true}, []Reading{{"disk.0.size", "rootfs:size", kept, asWholeGiB}}},
		{When{Needs: "disk.0.size"}, []Reading{
			{"disk.0.acl", "rootfs:acl", "", asFlag}, {"disk.0.quota", "rootfs:quota", "", asFlag},
			{"disk.0.replicate", "rootfs:replicate", "", asFlag},
		}},
		{When{Needs: "disk.0.mount_options.0"}, []Reading{{"disk.0.mount_options", "rootfs:mountoptions", "", asList(";")}}},
		{When{Needs: "operating_system.0.type"}, []Reading{{"operating_system.0.type", "ostype", kept, asText}}},
		{When{}, bpgStartup},
		{When{CloneNeeds: bpgInit + "dns.0.domain " + bpgInit + "dns.0.servers.0", Unless: bpgInit + "dns.0.server"}, bpgDNS},
	},
	Devices: []DeviceList{
		{
			Noun: "NIC", Buses: []string{"net"}, At: "network_interface.*", Pairing: InOrder, Marker: "name", Sees: seenUnlessInherited,
			Fields: []Reading{
				{"name", ":name", "", asText}, {"bridge", ":bridge", "", asText}, {"vlan_id", ":tag", "0", asNumber},
				{"mac_address", ":hwaddr", "", asMAC}, {"firewall", ":firewall", "", asFlag}, {"mtu", ":mtu", "0", asNumber},
				{"rate_limit", ":rate", "0", asNumber}, {"host_managed", ":host-managed", "", asFlag},
			},
		},
		{
			When: When{CloneNeeds: bpgAnyAddress}, Buses: []string{"net"}, At: bpgInit + "ip_config.*", Pairing: InOrder,
			Holds:  func(nic string) bool { return property(nic, "ip") != "" || property(nic, "ip6") != "" },
			Marker: "ipv4.0.address ipv6.0.address", Fields: bpgAddressFields, FieldsOnly: true,
		},
		{
			Noun: diskNoun, Buses: []string{"mp"}, At: "mount_point.*", Pairing: InOrder, Marker: "volume", Sees: seenUnlessInherited,
			KeepsLast: true,
			Fields: []Reading{
				{"size", sizeKey, "", asSize}, {"volume", volumeKeys, "", asDatastore}, {"path", ":mp", "", asMountPath},
				{"acl", ":acl", "", asFlag}, {"backup", ":backup", "", asFlag}, {"quota", ":quota", "", asFlag},
				{"read_only", ":ro", "", asFlag}, {"replicate", ":replicate", "1", asFlag}, {"shared", ":shared", "", asFlag},
				{"mount_options", ":mountoptions", "", asList(";")},
			},
		},
		{
			When: When{Span: Span{From: "0.70.0"}},
			Noun: "device", Buses: []string{"dev"}, At: "device_passthrough.*", Pairing: InOrder, Marker: "path",
			Sees:      seenUnlessInherited,
			KeepsLast: true,
			Fields: []Reading{
				{"path", ":|path", "", asText}, {"uid", ":uid", "0", asNumber}, {"gid", ":gid", "0", asNumber},
				{"mode", ":mode", kept, asText}, {"deny_write", ":deny-write", "", asFlag},
			},
		},
		{
			When: When{Span: Span{From: "0.97.0"}}, Noun: "ID map", Buses: []string{"idmap"}, At: "idmap.*", Marker: "type",
			Fields: []Reading{
				{"type", ":*", "", asWord(0, map[string]string{"u": "uid", "g": "gid"})}, {"container_id", ":*", "", asWord(1, nil)},
				{"host_id", ":*", "", asWord(2, nil)}, {"size", ":*", "", asWord(3, nil)},
			},
		},
	},
}

var bpgBareVMRefresh = &Refresh{Options: []OptionGroup{{When{}, []Reading{
	{"cpu.cores", "cores", "1", asDigits}, {"cpu.sockets", "sockets", "1", asDigits}, {"cpu.type", "cpu:|cputype", "", asText},
	{"cpu.flags", "cpu:flags", "", asList(";")}, {"cpu.vcpus", "vcpus", "", asDigits}, {"cpu.limit", "cpulimit", "", asDigits},
	{"cpu.numa", "numa", "", &Form{Read: asFlag.Read}}, {"cpu.units", "cpuunits", "", asDigits}, {"cpu.affinity", "affinity", "", asText},
	{"vga.type", "vga:|type", "", asText}, {"vga.memory", "vga:memory", "", asDigits}, {"description", "description", "", asProse},
	{"rng.source", "rng0:|source", "", asText},
}}}}

// This resource refreshes neither CPU nor memory. A value that was deleted in Proxmox stays in the state.
var bpgClonedVMRefresh = &Refresh{
	OnlyRecorded: true, SkipsFirstTags: true,
	Options: []OptionGroup{{When{}, []Reading{{"description", "description", "", asProse}}}},
	Devices: []DeviceList{
		{
			Noun: "NIC", Buses: []string{"net"}, At: "network.*", Pairing: ByName, Sees: neverSeen,
			Fields: []Reading{
				{"bridge", ":bridge", kept, asText}, {"tag", ":tag", kept, asNumber}, {"model", ":*", kept, asNICModel},
				{"mac_address", ":*", kept, asNICMAC}, {"firewall", ":firewall", kept, asFlag}, {"mtu", ":mtu", kept, asNumber},
				{"link_down", ":link_down", kept, asFlag}, {"queues", ":queues", kept, asNumber}, {"rate_limit", ":rate", kept, asNumber},
			},
		},
		{
			Noun: diskNoun, Buses: driveBuses, Holds: isDisk, At: "disk.*", Pairing: ByName, Sees: neverSeen,
			Fields: []Reading{
				{"size_gb", sizeKey, kept, asWholeGiB}, {"datastore_id", volumeKeys, kept, asDatastoreOnly},
				{"cache", ":cache", kept, asText},
				{"discard", ":discard", kept, asText}, {"iothread", ":iothread", kept, asFlag}, {"ssd", ":ssd", kept, asFlag},
				{"aio", ":aio", kept, asText}, {"backup", ":backup", kept, asFlag}, {"replicate", ":replicate", kept, asFlag},
			},
		},
	},
}
