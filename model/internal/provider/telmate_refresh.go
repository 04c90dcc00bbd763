package provider

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// These tables follow the provider's read functions: resourceVmQemuRead, resourceLxcRead and resourceLxcGuestRead.

var telmateStartup = OptionGroup{When{Needs: "startup_shutdown.0.order"}, []Reading{
	{"startup_shutdown.0.order", "startup:|order", "-1", asNumber},
	{"startup_shutdown.0.startup_delay", "startup:up", "-1", asNumber},
	{"startup_shutdown.0.shutdown_timeout", "startup:down", "-1", asNumber},
}}

var asProperties = &Form{Same: func(a, b string) bool { return maps.Equal(Properties(a), Properties(b)) }}

var telmateIPConfigs = func() (settings []Reading) {
	for i := range 16 {
		name := "ipconfig" + strconv.Itoa(i)
		settings = append(settings, Reading{name, name, kept, asProperties})
	}
	return settings
}()

var telmateCPUFlags = func() (settings []Reading) {
	const all = "aes amd-no-ssb amd-ssbd hv-evmcs hv-tlbflush ibpb md-clear pcid pdpe1gb spec-ctrl ssbd virt-ssbd"
	for flag := range strings.FieldsSeq(all) {
		read := func(flags string) string {
			for own := range strings.SplitSeq(flags, ";") {
				if own != "" && own[1:] == flag {
					return map[byte]string{'+': "on", '-': "off"}[own[0]]
				}
			}
			return ""
		}
		// The provider misspells pdpe1gb as pbpe1gb.
		name := strings.NewReplacer("-", "_", "pdpe", "pbpe").Replace(flag)
		settings = append(settings, Reading{"cpu.0.flags.0." + name, "cpu:flags", "", &Form{Read: read}})
	}
	return settings
}()

// asTelmateRate also accepts the rate times one million, which some releases write to the state.
var asTelmateRate = &Form{Filled: true, Same: func(a, b string) bool { return sameNumber(a, b+"e6") || sameNumber(a+"e6", b) }}

var telmateDiskFields = []Reading{
	{"size", sizeKey, kept, asSize}, {"storage", volumeKeys, "", asDatastoreOnly},
	{"asyncio", ":aio", "", asText}, {"backup", ":backup", "1", asFlag}, {"cache", ":cache", "", asText},
	{"discard", ":discard", "", asFlag}, {"emulatessd", ":ssd", "", asFlag}, {"iothread", ":iothread", "", asFlag},
	{"readonly", ":ro", "", asFlag}, {"replicate", ":replicate", "1", asFlag}, {"serial", ":serial", "", asText},
	{"wwn", ":wwn", "", asText}, {"format", ":*", kept, asFormat},
	{"iops_r_burst_length", ":iops_rd_max_length", "0", asNumber}, {"iops_wr_burst_length", ":iops_wr_max_length", "0", asNumber},
	{"mbps_r_concurrent", ":mbps_rd", "0", asNumber}, {"mbps_r_burst", ":mbps_rd_max", "0", asNumber},
	{"mbps_wr_concurrent", ":mbps_wr", "0", asNumber}, {"mbps_wr_burst", ":mbps_wr_max", "0", asNumber},
	{"iops_r_concurrent", ":iops_rd", "0", asNumber}, {"iops_r_burst", ":iops_rd_max", "0", asNumber},
	{"iops_wr_concurrent", ":iops_wr", "0", asNumber}, {"iops_wr_burst", ":iops_wr_max", "0", asNumber},
}

var telmateNICFields = []Reading{
	{"bridge", ":bridge", kept, asText}, {"model", ":*", "", asNICModel}, {"macaddr", ":*", "", asNICMAC},
	{"firewall", ":firewall", "", asFlag}, {"link_down", ":link_down", "", asFlag}, {"mtu", ":mtu", "0", asNumber},
	{"queues", ":queues", "0", asNumber}, {"rate", ":rate", "0", asTelmateRate},
}

var telmatePCIFields = []Reading{
	{"mapping_id", ":mapping", "", asText}, {"pcie", ":pcie", "", asFlag}, {"primary_gpu", ":x-vga", "", asFlag},
	{"rombar", ":rombar", "1", asFlag}, {"mdev", ":mdev", "", asText},
	{"device_id", ":device-id", "", asText}, {"vendor_id", ":vendor-id", "", asText},
	{"sub_device_id", ":sub-device-id", "", asText}, {"sub_vendor_id", ":sub-vendor-id", "", asText},
}

// telmateMappedPCIs describes the pcis tree, whose slots are not named as in Proxmox. The provider reads only mapped devices into it.
func telmateMappedPCIs() (groups []OptionGroup) {
	for i := range 16 {
		at, slot := "pcis.0.pci"+strconv.Itoa(i)+".0.mapping.0.", "hostpci"+strconv.Itoa(i)
		added := OptionGroup{When: When{Span: Span{From: "3.0.1-rc5"}, Unless: Path("pci.0.id hostpci.0.host " + at + "mapping_id")}}
		added.Settings = []Reading{{at + "mapping_id", slot + ":mapping", kept, asText}}
		declared := OptionGroup{When: When{Needs: Path(at + "mapping_id"), Option: slot}}
		for _, field := range telmatePCIFields {
			declared.Settings = append(declared.Settings, Reading{at + field.Path, slot + field.From, field.Unset, field.Form})
		}
		groups = append(groups, added, declared)
	}
	return groups
}

// telmateUSBFields returns the fields of a USB device. In the usbs tree, each kind of device has them in a block of its own.
func telmateUSBFields(inTree bool) (fields []Reading) {
	for _, kind := range []string{"device", "port", "mapping"} {
		id := func(usb string) string {
			switch host := cmp.Or(property(usb, "host"), property(usb, "")); {
			case kind == "mapping":
				return property(usb, "mapping")
			case kind == "device" && strings.Contains(host, ":"), kind == "port" && strings.Contains(host, "-"):
				return host
			}
			return ""
		}
		usb3 := func(usb string) string { return strconv.FormatBool(id(usb) != "" && IsOn(property(usb, "usb3"))) }
		if block := kind + ".0."; inTree {
			fields = append(fields, Reading{block + kind + "_id", ":*", "", &Form{Read: id}}, Reading{block + "usb3", ":*", "", &Form{Read: usb3}})
		} else {
			fields = append(fields, Reading{kind + "_id", ":*", "", &Form{Read: id}})
		}
	}
	return fields
}

// telmateDrives describes one kind of drive in the disks tree.
func telmateDrives(noun, kind string, marker Path, holds func(string) bool, fields []Reading) DeviceList {
	return DeviceList{
		When: When{Span: Span{From: "3.0.1-rc2"}, Unless: "disk.0.slot"}, Noun: noun, Buses: driveBuses, Holds: holds,
		At: "disks.0.*.0.*.0." + kind + ".0", Pairing: ByName, Marker: "." + Path(kind) + ".0." + marker, Fields: fields,
		Skips: func(values Values, slot string) bool {
			return values.Bool("disks.0."+busOf(slot)+".0."+slot+".0.ignore", false)
		},
	}
}

// holdsNoVolume reports whether the disk block of a slot is for another kind of drive.
func holdsNoVolume(values Values, slot string) bool {
	return slices.ContainsFunc(values.Elements("disk"), func(path string) bool {
		own, isDisk := telmateDiskSlot(values, path)
		return own == slot && !isDisk
	})
}

var telmateVMRefresh = &Refresh{
	Pool: true, HAState: "hastate",
	Options: append(telmateMappedPCIs(), []OptionGroup{
		{When{Needs: "cpu.0.cores", Imported: true}, []Reading{
			{"cpu.0.cores", "cores", "1", asNumber}, {"cpu.0.sockets", "sockets", "1", asNumber},
			{"cpu.0.type", "cpu:|cputype", "host", asText}, {"cpu.0.vcores", "vcpus", "0", asNumber},
			{"cpu.0.limit", "cpulimit", "0", asNumber}, {"cpu.0.numa", "numa", "", asFlag}, {"cpu.0.units", "cpuunits", "0", asNumber},
			{"cpu.0.affinity", "affinity", "", asText},
		}},
		{When{Needs: "cpu.0.cores", Imported: true}, telmateCPUFlags},
		{When{Unless: "cpu.0.cores"}, []Reading{
			{"cores", "cores", kept, asNumber}, {"sockets", "sockets", kept, asNumber}, {"numa", "numa", kept, asFlag},
			{"vcpus", "vcpus", kept, asDigits},
		}},
		{When{Needs: "cpu_type", Unless: "cpu.0.cores"}, []Reading{{"cpu_type", "cpu:|cputype", kept, asText}}},
		{When{Needs: "cpu", Unless: "cpu_type"}, []Reading{{"cpu", "cpu:|cputype", kept, asText}}},
		{When{}, []Reading{
			{"memory", "memory:|current", kept, asMiB}, {"balloon", "balloon", kept, asMiB}, {"agent", "agent:|enabled", kept, asBit},
			{"protection", "protection", "", asFlag}, {"bios", "bios", "seabios", asText}, {"machine", "machine", "", asText},
			{"tablet", "tablet", "1", asFlag}, {"kvm", "kvm", "1", asFlag}, {"boot", "boot", kept, asText},
			{"hotplug", "hotplug", defaultHotplug, asText}, {"scsihw", "scsihw", "lsi", asText}, {"qemu_os", "ostype", kept, asText},
			{"args", "args", "", asProse}, {"ciuser", "ciuser", "", asText}, {"sshkeys", "sshkeys", kept, asKeys},
			{"searchdomain", "searchdomain", kept, asText}, {"nameserver", "nameserver", kept, asWords},
			{"ciupgrade", "ciupgrade", kept, asFlag}, {"cicustom", "cicustom", kept, asProperties},
		}},
		{When{Needs: "desc"}, []Reading{{"desc", "description", "", asProse}}},
		{When{Needs: "description", Unless: "desc"}, []Reading{{"description", "description", "", asProse}}},
		{When{Needs: "onboot"}, []Reading{{"onboot", "onboot", kept, asFlag}}},
		{When{Unless: "onboot"}, []Reading{{"start_at_node_boot", "onboot", "", asFlag}}},
		telmateStartup,
		{When{Unless: "startup_shutdown.0.order"}, []Reading{{"startup", "startup", "", asProperties}}},
		{When{}, telmateIPConfigs},
		{When{}, append(smbiosReadings(), Reading{"smbios.0.uuid", "smbios1:uuid", kept, asText})},
	}...),
	Devices: []DeviceList{
		{
			When: When{Span: Span{From: "3.0.1-rc5"}}, Noun: "NIC", Buses: []string{"net"}, At: "network.*", Pairing: ByNumberField,
			SlotField: "id", Marker: "model", KeepsLast: true,
			Fields: append([]Reading{{"tag", ":tag", "0", asNumber}}, telmateNICFields...),
		},
		{
			When: When{Span: Span{Before: "3.0.1-rc5"}}, Noun: "NIC", Buses: []string{"net"}, At: "network.*", Pairing: InOrder,
			Marker: "model", KeepsLast: true, Fields: append([]Reading{{"tag", ":tag", "-1", asVLANOrNone}}, telmateNICFields...),
		},
		telmateDrives(diskNoun, "disk", "size", isVolume, telmateDiskFields),
		telmateDrives("passed-through disk", "passthrough", "file", isHostDisk,
			append([]Reading{{"file", volumeKeys, "", asText}}, telmateDiskFields[2:]...)),
		telmateDrives("cloud-init drive", "cloudinit", "storage", isCloudInitDrive, []Reading{{"storage", volumeKeys, "", asDatastore}}),
		telmateDrives("CD-ROM", "cdrom", "passthrough", isCDROM, []Reading{{"iso", volumeKeys, "", asTextBut("none", "cdrom")}}),
		{
			When: When{Span: Span{From: "3.0.1-rc2"}, Needs: "disk.0.slot"}, Noun: diskNoun, Buses: driveBuses, Holds: isVolume,
			At:      "disk.*",
			Pairing: ByField, SlotField: "slot", Marker: "slot", Sees: neverSeen, Skips: holdsNoVolume, Fields: telmateDiskFields,
		},
		{
			When: When{Span: Span{Before: telmate3}}, Noun: diskNoun, Buses: []string{"scsi", "virtio", "sata", "ide"}, Holds: isVolume,
			At: "disk.*", Pairing: InOrder, Marker: "size", Fields: telmateDiskFields[:2], FieldsOnly: true,
		},
		{
			When: When{Span: Span{From: "3.0.1-rc4"}}, Noun: "serial port", Buses: []string{"serial"}, At: "serial.*",
			Pairing:   ByNumberField,
			SlotField: "id", Marker: "id", KeepsLast: true, Fields: []Reading{{"type", ":*", "", asText}},
		},
		{
			When: When{Span: Span{From: "3.0.2-rc02"}}, Noun: "random source", Buses: []string{"rng"}, At: "rng.*", Marker: "source",
			KeepsLast: true,
			Fields: []Reading{
				{"source", ":|source", "", asText}, {"limit", ":max_bytes", kept, asNumber}, {"period", ":period", kept, asNumber},
			},
		},
		{
			When: When{Span: Span{From: "3.0.1-rc5"}, Needs: "usb.0.id", Unless: "usb.0.host"}, Noun: "USB device",
			Buses: []string{"usb"}, At: "usb.*", Pairing: ByNumberField, SlotField: "id", Marker: "id", KeepsLast: true,
			Fields: append(telmateUSBFields(false), Reading{"usb3", ":usb3", "", asFlag}),
		},
		{
			When: When{Span: Span{From: "3.0.1-rc5"}, Needs: "usb.0.host"}, Noun: "USB device", Buses: []string{"usb"}, At: "usb.*",
			Pairing: ByNumberField, SlotField: "id", Marker: "id", KeepsLast: true,
			Fields: []Reading{{"host", ":|host", "", asText}, {"usb3", ":usb3", "", asFlag}},
		},
		{
			When: When{Span: Span{From: "3.0.1-rc5"}, Unless: "usb.0.id"}, Noun: "USB device", Buses: []string{"usb"}, At: "usbs.0.*.0",
			Pairing: ByName, KeepsLast: true, Fields: telmateUSBFields(true),
		},
		{
			When: When{Span: Span{From: "3.0.1-rc5"}, Needs: "pci.0.id"}, Noun: "PCI device", Buses: []string{"hostpci"}, At: "pci.*",
			Pairing: ByNumberField, SlotField: "id", Marker: "id", KeepsLast: true,
			Fields: append([]Reading{{"raw_id", ":|host", "", asText}}, telmatePCIFields...),
		},
		{
			When: When{Span: Span{From: "3.0.1-rc5"}, Needs: "hostpci.0.host"}, Noun: "PCI device", Buses: []string{"hostpci"},
			At: "hostpci.*", Pairing: InOrder, Marker: "host", KeepsLast: true,
			Fields: []Reading{{"host", ":|host", "", asText}, {"pcie", ":pcie", "", asBit}, {"rombar", ":rombar", "1", asBit}},
		},
	},
}

var asVLANOrNone = &Form{Filled: true, Same: func(a, b string) bool { return (a == "-1" || IsZero(a)) && (b == "-1" || IsZero(b)) }}

var telmateContainerRefresh = &Refresh{
	Pool: true, KeepsPool: true, HAState: "hastate", SkipsPower: true,
	Options: []OptionGroup{
		{When{}, []Reading{
			{"cores", "cores", "0", asNumber}, {"memory", "memory", "512", asMiB}, {"swap", "swap", "512", asMiB},
			{"arch", "arch", kept, asText}, {"cmode", "cmode", kept, asText}, {"console", "console", "1", asFlag},
			{"cpulimit", "cpulimit", "0", asNumber}, {"cpuunits", "cpuunits", "1024", asNumber},
			{"description", "description", "", asProse},
			{"hookscript", "hookscript", "", asText}, {"nameserver", "nameserver", "", asText},
			{"searchdomain", "searchdomain", "", asText},
			{"onboot", "onboot", "", asFlag}, {"ostype", "ostype", kept, asText}, {"protection", "protection", "", asFlag},
			{"startup", "startup", "", asText}, {"tty", "tty", "2", asNumber},
		}},
		{When{Needs: "rootfs.0.size"}, []Reading{
			{"rootfs.0.size", "rootfs:size", kept, asSize}, {"rootfs.0.storage", "rootfs" + volumeKeys, kept, asDatastore},
		}},
		{When{Needs: "features.0.nesting"}, []Reading{
			{"features.0.nesting", "features:nesting", kept, asFlag}, {"features.0.fuse", "features:fuse", kept, asFlag},
			{"features.0.keyctl", "features:keyctl", kept, asFlag}, {"features.0.mknod", "features:mknod", kept, asFlag},
		}},
	},
	Devices: []DeviceList{
		{
			Noun: "NIC", Buses: []string{"net"}, At: "network.*", Pairing: InOrder, Marker: "name", Sees: seenOnceRecorded,
			Fields: []Reading{
				{"name", ":name", "", asText}, {"bridge", ":bridge", "", asText}, {"tag", ":tag", "0", asNumber},
				{"hwaddr", ":hwaddr", "", asMAC}, {"firewall", ":firewall", "", asFlag}, {"mtu", ":mtu", "0", asNumber},
				{"rate", ":rate", "0", asNumber}, {"ip", ":ip", "", asText}, {"gw", ":gw", "", asText}, {"ip6", ":ip6", "", asText},
				{"gw6", ":gw6", "", asText},
			},
		},
		{
			Noun: diskNoun, Buses: []string{"mp"}, At: "mountpoint.*", Pairing: ByNumberField, SlotField: "slot", Marker: "mp",
			Sees: seenOnceRecorded, KeyField: "key",
			Fields: []Reading{
				{"size", sizeKey, kept, asSize}, {"storage", volumeKeys, "", asDatastore}, {"volume", volumeKeys, "", asPinned},
				{"mp", ":mp", "", asText}, {"acl", ":acl", "", asFlag}, {"backup", ":backup", "", asFlag}, {"quota", ":quota", "", asFlag},
				{"replicate", ":replicate", "", asFlag}, {"shared", ":shared", "", asFlag},
			},
		},
	},
}

var (
	telmateGuestNICFields = []Reading{
		{"name", ":name", "", asText}, {"bridge", ":bridge", "", asText}, {"vlan_native", ":tag", "0", asNumber},
		{"mac", ":hwaddr", "", asMAC}, {"firewall", ":firewall", "", asFlag}, {"connected", ":link_down", "", asNotFlag},
		{"mtu", ":mtu", "0", asNumber},
	}
	telmateMountFields = []Reading{
		{"size", sizeKey, kept, asSize}, {"storage", volumeKeys, "", asDatastoreOnly}, {"guest_path", ":mp", "", asText},
		{"read_only", ":ro", "", asFlag}, {"replicate", ":replicate", "1", asFlag},
	}
)

// telmateGuestAddresses returns a NIC's fields and addresses. separator follows ipv4 or ipv6 in a field's path.
func telmateGuestAddresses(separator string) []Reading {
	settings := []Reading{
		{"ipv4_address", ":ip", "", asTextBut("dhcp", "manual")}, {"ipv4_dhcp", ":ip", "", asFlagFor("dhcp")},
		{"ipv4_gateway", ":gw", "", asText}, {"ipv6_address", ":ip6", "", asTextBut("dhcp", "auto", "manual")},
		{"ipv6_dhcp", ":ip6", "", asFlagFor("dhcp")}, {"ipv6_gateway", ":gw6", "", asText},
	}
	for i := range settings {
		settings[i].Path = strings.Replace(settings[i].Path, "_", separator, 1)
	}
	return slices.Concat(telmateGuestNICFields, settings)
}

var telmateGuestRefresh = &Refresh{
	Pool: true,
	Options: []OptionGroup{
		{When{}, []Reading{
			{"cpu.0.cores", "cores", "0", asNumber}, {"cpu.0.limit", "cpulimit", "0", asNumber},
			{"cpu.0.units", "cpuunits", "100", asNumber},
			{"memory", "memory", kept, asMiB}, {"swap", "swap", kept, asMiB}, {"description", "description", "", asProse},
			{"start_at_node_boot", "onboot", "", asFlag},
			{"dns.0.searchdomain", "searchdomain", "", asText}, {"dns.0.nameserver", "nameserver", "", asList(" ")},
			{"root_mount.0.size", "rootfs:size", kept, asSize}, {"root_mount.0.storage", "rootfs" + volumeKeys, kept, asDatastore},
			{"root_mount.0.replicate", "rootfs:replicate", "1", asFlag},
		}},
		{When{Needs: "unprivileged"}, []Reading{
			{"features.0.unprivileged.0.nesting", "features:nesting", kept, asFlag},
			{"features.0.unprivileged.0.fuse", "features:fuse", kept, asFlag},
			{"features.0.unprivileged.0.keyctl", "features:keyctl", kept, asFlag},
		}},
		telmateStartup,
	},
	Devices: []DeviceList{
		{
			When: When{Needs: "network.0.id"}, Noun: "NIC", Buses: []string{"net"}, At: "network.*", Pairing: ByNumberField,
			SlotField: "id",
			Marker:    "id", Fields: telmateGuestAddresses("_"),
		},
		{
			When: When{Unless: "network.0.id"}, Noun: "NIC", Buses: []string{"net"}, At: "networks.0.*.0", Pairing: ByName,
			Marker: ".bridge",
			Fields: telmateGuestAddresses(".0."),
		},
		{
			When: When{Needs: "mount.0.slot"}, Noun: diskNoun, Buses: []string{"mp"}, At: "mount.*", Pairing: ByField, SlotField: "slot",
			Marker: "slot", Fields: telmateMountFields,
		},
		{
			When: When{Unless: "mount.0.slot"}, Noun: diskNoun, Buses: []string{"mp"}, Holds: isVolume, At: "mounts.0.*.0.data.0",
			Pairing: ByName, Marker: ".size", Fields: telmateMountFields,
		},
	},
}
