package provider

import (
	"slices"
	"strconv"
	"strings"
)

var bpgContainer = &Type{
	Names: []string{"proxmox_virtual_environment_container"}, Provider: bpg, Kind: Container, Import: bpgContainerImport,
	Paths: Paths{
		Name: "initialization.0.hostname", VMID: "vm_id", Node: "node_name", Pool: "pool_id", Tags: "tags",
		Cores: "cpu.0.cores", Memory: "memory.0.dedicated", Started: "started", Template: "template", Protection: "protection",
		Datastores: "clone.0.datastore_id", Image: "operating_system.0.template_file_id",
		Password: "initialization.0.user_account.0.password", Keys: "initialization.0.user_account.0.keys",
		Clone: "clone", CloneOf: "clone.0.vm_id", CloneNode: "clone.0.node_name", CloneFull: "clone.0.full",
	},
	Disks: []DiskList{
		{At: "disk.0", SlotPrefix: "rootfs", Datastore: "datastore_id", Size: "size"},
		{
			At: "mount_point.*", SlotPrefix: "mp", Datastore: "volume", Size: "size", MountPath: "path", Volume: "volume",
			Positional: true, SizeUnit: "G",
		},
	},
	NICs:     bpgNICs("network_interface.#", ""),
	IDIsVMID: true, ImportID: "{node}/{vmid}", FailuresKnown: true,
	Privileges: bpgContainerPrivileges,
	Refresh:    bpgContainerRefresh,
	Rules:      bpgContainerRules,
	Earlier: []Revision{
		{Span: Span{Before: "0.102.0"}, NotComputed: []string{"cpu.units"}, Defaults: map[string]string{"cpu.units": "1024"}},
		{
			Span:    Span{Before: "0.93.0"},
			Effects: byEffect(map[Effect]string{NeedsRestart: `disk mount_point`, Replaces: `disk.size disk.datastore_id`}),
			Blocks:  map[string]Block{"mount_point": {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "mp", Exact: true}},
		},
		{Span: Span{Before: "0.77.0"}, Effects: byEffect(map[Effect]string{NeedsRestart: `cpu`})},
	},
}

var bpgContainerRules = Rules{
	Effects: byEffect(map[Effect]string{
		Replaces: `vm_id node_name clone disk.datastore_id initialization.user_account unprivileged template pool_id
			operating_system.template_file_id mount_point.size mount_point.volume`,
		NeedsRestart: `memory network_interface console environment_variables device_passthrough idmap mount_point
			initialization.ip_config initialization.hostname initialization.dns initialization.entrypoint
			disk.mount_options operating_system.type`,
		Live: `cpu features startup tags description protection start_on_boot hook_script_file_id started wait_for_ip
			disk.size disk.acl disk.quota disk.replicate
			timeout_clone timeout_create timeout_delete timeout_start timeout_update`,
	}),
	Defaults: map[string]string{
		"started": "true", "start_on_boot": "true", "clone.full": "true", "timeout_clone": "1800",
		"timeout_create": "1800", "timeout_update": "1800", "timeout_delete": "60", "timeout_start": "300",
		"console.enabled": "true", "console.type": "tty", "console.tty_count": "2",
		"cpu.architecture": "amd64", "cpu.cores": "1", "memory.dedicated": "512",
		"disk.datastore_id": "local", "disk.size": "4", "mount_point.replicate": "true", "device_passthrough.mode": "0660",
		"network_interface.bridge": "vmbr0", "network_interface.enabled": "true", "operating_system.type": "unmanaged",
		"startup.order": "-1", "startup.up_delay": "-1", "startup.down_delay": "-1",
	},
	Computed: strings.Fields(`vm_id cpu.units network_interface.mac_address`),
	Readings: strings.Fields(`id ipv4 ipv6 disk.path_in_datastore mount_point.path_in_datastore`),
	FreeText: []string{"environment_variables"},
	Labels: merged(bpgLabels, map[string]string{
		"memory.swap": "swap", "initialization.hostname": "hostname",
		"operating_system.template_file_id": "OS template", "initialization.user_account": "root account",
		"network_interface.vlan_id": "VLAN", "network_interface.mac_address": "MAC",
	}),
	Units: map[string]Unit{"memory.dedicated": MiB, "memory.swap": MiB, "disk.size": GiB},
	Equivalents: map[string]func(before, after string) bool{
		"tags":                          sameMembers(ListSeparator),
		"disk.mount_options":            sameMembers(ListSeparator),
		"description":                   sameTrimmed,
		"network_interface.mac_address": strings.EqualFold,
		bpgPassword:                     maskedByProxmox,
		"mount_point.path":              func(before, after string) bool { return "/"+before == after },
		// The files name only a datastore. The state has the full ID of the volume that was created on it.
		"mount_point.volume": func(before, after string) bool {
			datastore, _, _ := strings.Cut(after, ":")
			return strings.HasPrefix(before, datastore+":")
		},
	},
	Blocks: map[string]Block{
		"mount_point":        {Added: Replaces, Removed: Replaces, SlotPrefix: "mp", Exact: true},
		"network_interface":  {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "net"},
		"device_passthrough": {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "dev"},
		"cpu":                {ByField: true, Exact: true, Placeholder: "architecture"},
		"memory":             {ByField: true, Exact: true, Placeholder: "swap"},
		"console":            {Added: NeedsRestart, Removed: NeedsRestart},
		"clone":              {Added: Replaces, Removed: Replaces, Exact: true},
		"operating_system":   {Added: Replaces, Removed: Replaces},
	},
	AlwaysShown: bpgAlwaysShown,
	Power:       Power{StopsProtected: true},
	Refinements: []Rule{
		// A new size replaces the container, unless the plan shows otherwise. In place, these releases restart it for any disk change.
		{Span: Span{From: "0.82.0", Before: "0.93.0"}, On: "disk.size", Each: func(u *Update, d *Difference) {
			if u.Planned {
				d.Effect = NeedsRestart
			}
		}},
	},
	Checks: []Rule{
		{Once: unmountRemoved},
		{Span: Span{Before: "0.93.0"}, On: "mount_point", Each: changeMountInPlace},
		{On: "disk.size", Each: refuseShrinking},
		{On: "template", Each: refuseTemplateToGuest},
		{On: "network_interface", Each: warnOfRemovedNIC},
	},
}

// unmountRemoved records removed mount points as lost. It matches them by mount path, because a removal renumbers the slots.
func unmountRemoved(u *Update) {
	old, kept := u.Before.Elements("mount_point"), u.After.Elements("mount_point")
	if !u.Changed("mount_point") || u.After.Unknown("mount_point") || len(kept) >= len(old) {
		return
	}
	if !u.Changed("mount_point.path mount_point.volume") && !u.Has(NotKnown) {
		u.Report(Warning, "disk-stays", "mount_point", "the mount point stays, since this provider version never sends its removal",
			"Detach it in Proxmox.")
		return
	}
	for i, mount := range old {
		if !slices.ContainsFunc(kept, func(other string) bool { return u.After.Text(other+".path") == u.Before.Text(mount+".path") }) {
			u.Lose("mp"+strconv.Itoa(i), "")
		}
	}
}

// changeMountInPlace covers older releases, which update a mount point in place: a new volume detaches the old
// one, and a new size is ignored.
func changeMountInPlace(u *Update, d *Difference) {
	switch d.Pattern {
	case "mount_point.volume":
		u.Lose(d.Slot, "")
	case "mount_point.size":
		u.Report(Warning, "mount-not-resized", d.Path, d.Slot+" keeps its size, since this provider version does not resize a mount point",
			"Resize it in Proxmox, then write the same size in the files.")
	}
}
