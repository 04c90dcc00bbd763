package provider

import "strings"

// telmateGuest is the provider's newer resource for containers, which 3.0.2-rc05 added.
var telmateGuest = &Type{
	Names: []string{"proxmox_lxc_guest"}, Provider: telmate, Kind: Container, Import: telmateGuestImport, Refresh: telmateGuestRefresh,
	Paths: Paths{
		Name: "name", VMID: "guest_id", Node: "target_node target_nodes.0", Pool: "pool", Tags: "tags",
		Cores: "cpu.0.cores", Memory: "memory", Started: "power_state", Password: "password", Keys: "ssh_public_keys",
		Clone: "clone", CloneOf: "clone.0.id", CloneName: "clone.0.name",
	},
	Disks: []DiskList{
		{At: "root_mount.0", SlotPrefix: "rootfs", Datastore: "storage", Size: "size"},
		{At: "mount.*", SlotField: "slot", Datastore: "storage", Size: "size", MountPath: "guest_path", Volume: "host_path"},
		{At: "mounts.0.*.0.data.0", Datastore: "storage", Size: "size", MountPath: "guest_path"},
		{At: "mounts.0.*.0.bind.0", MountPath: "guest_path", Volume: "host_path"},
	},
	NICs: NICPaths{
		Device: "network.#", Bridge: "network.#.bridge", VLAN: "network.#.vlan_native", MAC: "network.#.mac", Firewall: "network.#.firewall",
		IPv4: "network.#.ipv4_address", Gateway: "network.#.ipv4_gateway", IPv6: "network.#.ipv6_address", Gateway6: "network.#.ipv6_gateway",
		DHCP: "network.#.ipv4_dhcp",
	},
	OtherNICs: &NICPaths{
		Device: "networks.0.net#.0", Bridge: "networks.0.net#.0.bridge", VLAN: "networks.0.net#.0.vlan_native",
		MAC: "networks.0.net#.0.mac", Firewall: "networks.0.net#.0.firewall", DHCP: "networks.0.net#.0.ipv4.0.dhcp",
		IPv4: "networks.0.net#.0.ipv4.0.address", Gateway: "networks.0.net#.0.ipv4.0.gateway",
		IPv6: "networks.0.net#.0.ipv6.0.address", Gateway6: "networks.0.net#.0.ipv6.0.gateway",
	},
	AllowsZeroCores: true, ImportID: "{node}/lxc/{vmid}", FailuresKnown: true,
	Privileges: telmateGuestPrivileges,
	Rules:      telmateGuestRules,
}

// telmateGuestUnwritten lists the attributes that the provider applies without writing the container's configuration.
const telmateGuestUnwritten = `automatic_reboot automatic_reboot_severity timeouts template pool power_state target_node target_nodes
	root_mount.size mount.size`

// The provider reboots when Proxmox reports a pending change. vmconfig_hotplug_pending in pve-container decides what is pending.
var telmateGuestRules = Rules{
	Respell: respellTrees,
	Effects: byEffect(map[Effect]string{
		Replaces:      `guest_id clone password ssh_public_keys privileged unprivileged`,
		NeedsPowerOff: `root_mount.storage mount.storage mount.type mount.host_path`,
		NeedsRestart: `dns features root_mount mount.guest_path mount.acl mount.backup mount.quota mount.read_only mount.replicate
			mount.option_discard mount.option_lazy_time mount.option_no_atime mount.option_no_device mount.option_no_exec mount.option_no_suid`,
		NotKnown: `mount.slot`,
		Live:     `name description tags cpu memory swap network start_at_node_boot startup_shutdown ` + telmateGuestUnwritten,
	}),
	Defaults: merged(telmateStartupDefaults, map[string]string{
		"automatic_reboot": "true", "automatic_reboot_severity": "error", "description": telmateDescription, "power_state": "running",
		"memory": "512", "swap": "512", "cpu.units": "100", "network.connected": "true", "network.firewall": "true",
		"mount.type": "data", "mount.backup": "true", "mount.replicate": "true", "mount.acl": "default", "root_mount.acl": "default",
	}),
	Computed:    []string{"guest_id", "network.mac"},
	Readings:    strings.Fields(`id cpu_architecture os reboot_required`),
	AlwaysShown: []string{"size", "storage", "bridge"},
	Labels: merged(telmateLabels, map[string]string{
		"guest_id": "VMID", "cpu.cores": "cores", "ssh_public_keys": "SSH keys", "template.file": "OS template",
		"root_mount.size": "disk size", "root_mount.storage": "disk datastore", "mount.storage": "datastore", "mount.guest_path": "path",
		"dns.nameserver": "DNS servers", "dns.searchdomain": "DNS domain", "network.vlan_native": "VLAN", "network.mac": "MAC",
		"network.ipv4_address": "address", "network.ipv4.address": "address",
		"network.ipv4_gateway": "gateway", "network.ipv4.gateway": "gateway",
	}),
	Units: map[string]Unit{"memory": MiB, "swap": MiB, "root_mount.size": GiB, "mount.size": GiB},
	Equivalents: map[string]func(before, after string) bool{
		"tags": sameTags, "description": sameTrimmed, "ssh_public_keys": sameWords, "network.mac": strings.EqualFold,
		"root_mount.size": sameSize, "mount.size": sameSize, "target_nodes": sameMembers(ListSeparator),
	},
	Blocks: map[string]Block{
		"mount":   {Added: Live, Removed: NeedsPowerOff, SlotField: "slot", Exact: true},
		"network": {Added: Live, Removed: Live, SlotField: "id", SlotPrefix: "net", Exact: true},
		"clone":   {Added: Replaces, Removed: Replaces},
	},
	Power: Power{Permit: "automatic_reboot"},
	Refinements: []Rule{{On: "cpu startup_shutdown", Each: noteBlockOfDefaults}, {On: "mount", Each: func(u *Update, d *Difference) {
		switch {
		case d.Shrinks:
			d.Effect = NeedsPowerOff
		case d.Pattern == "mount.size" && u.After.Unknown(d.Path):
			d.Effect = NotKnown
		}
	}}},
	Checks: []Rule{
		{On: "mount", Each: detachMount},
		{On: "root_mount.size", Each: warnOfIgnoredShrink},
		{On: "target_node", Each: warnOfNoMigration},
		{On: "template", Each: warnOfNoEffect},
		{On: "network", Each: warnOfRemovedNIC},
		{Once: func(u *Update) {
			if u.Any(func(d *Difference) bool { return !d.Within(telmateGuestUnwritten) }) {
				restartForEarlierChanges(planHasPending)(u)
			}
		}},
		{Once: refuseShutdown},
	},
}

func detachMount(u *Update, d *Difference) {
	if d.Removed || d.Shrinks || d.Pattern == "mount.type" {
		u.Lose(d.Slot, "")
	}
	if d.Shrinks {
		u.Report(Warning, "disk-replaced", d.Path, d.Slot+" cannot shrink: the provider detaches it, and puts an empty volume in its place",
			"Keep its size. The old volume stays on its datastore as an unused disk.")
	}
}

// refuseShutdown reports changes that fail with automatic_reboot = false. That flag also forbids a shutdown through power_state.
func refuseShutdown(u *Update) {
	if !u.Running || u.MayRestart {
		return
	}
	const fix = "Set automatic_reboot = true for this apply, or stop the container first."
	switch {
	case u.Stops || u.Has(NeedsPowerOff):
		u.Report(Blocker, "reboot-forbidden", "automatic_reboot", "the container must be shut down, which automatic_reboot = false forbids", fix)
	case waitsForRestart(u):
		u.Report(Warning, "reboot-forbidden", "automatic_reboot",
			"the change needs a restart, so its apply ends in an error, since automatic_reboot = false", fix)
	}
}
