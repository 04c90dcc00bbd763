package provider

import (
	"cmp"
	"slices"
	"strings"
)

// Privileges lists what Proxmox requires in order to write a resource.
type Privileges struct {
	// Config maps each top-level attribute to the privilege on the guest that changing it requires.
	Config map[string]string
	// RootOnly lists the patterns that only root@pam may set. Proxmox rejects even root's API tokens for them.
	RootOnly []string
	// Settings lists the attributes that require a privilege on a path other than the guest's.
	Settings []SettingNeed
	// Privileged reports whether a new container is a privileged one.
	Privileged func(Values) bool
	// MigratesThroughHA is the range of releases that check a VM's HA status before migrating it, and migrate HA-managed VMs through HA.
	MigratesThroughHA *Span
}

// Need is a privilege on a path.
type Need struct {
	Path, Privilege string
	// Purpose completes "needed to".
	Purpose string
	// Setting is the top-level attribute that requires the privilege.
	// If it is empty, creating the guest requires it, as does any write to a non-guest resource.
	Setting string
	// OnlyToChange is set when only an update requires the privilege, not a create.
	OnlyToChange bool
	// SincePVE is the first Proxmox VE version that requires it, or "" for all versions.
	SincePVE string
}

// SettingNeed applies a Need to attributes that match Prefix and Suffix. The attribute's value replaces {} in Need.Path.
type SettingNeed struct {
	Prefix, Suffix string
	// Value, if set, limits the Need to that value.
	Value string
	Need
}

var (
	startOrder          = Need{Path: "/", Privilege: "Sys.Modify", Purpose: "set a VM's start order"}
	privilegedContainer = Need{Path: "/", Privilege: "Sys.Modify", Purpose: "create a privileged container", SincePVE: "9"}
	poolChange          = Need{Path: "/pool/{}", Privilege: "Pool.Allocate", Purpose: "move guests between pools", OnlyToChange: true}
	poolManagement      = Need{Path: "/pool/{}", Privilege: "Pool.Allocate", Purpose: "manage pools"}
	haManagement        = Need{Path: "/", Privilege: "Sys.Console", Purpose: "manage HA"}
	haLookup            = Need{Path: "/", Privilege: "Sys.Audit", Purpose: "ask HA about a VM before it moves"}
	haMigration         = Need{Path: "/", Privilege: "Sys.Console", Purpose: "move a VM that HA manages"}
)

func useOfMapping(path string) Need {
	return Need{Path: "/mapping/" + path, Privilege: "Mapping.Use", Purpose: "give a VM a mapped device"}
}

// byPrivilege turns lists of attributes into Privileges.Config.
func byPrivilege(lists map[string]string) map[string]string {
	config := map[string]string{}
	for privilege, names := range lists {
		for name := range strings.FieldsSeq(names) {
			config[name] = privilege
		}
	}
	return config
}

// privilegedUnless treats a container as privileged unless flag is true.
// A clone inherits the setting from its template, which requires no extra privilege.
func privilegedUnless(flag string) func(Values) bool {
	return func(values Values) bool {
		return !values.Bool(flag, false) && !values.Unknown(flag) && values.Text("clone") == "" && !values.Has("clone.0")
	}
}

var bpgVMPrivileges = Privileges{
	Config: byPrivilege(map[string]string{
		"VM.Config.CPU": "cpu numa", "VM.Config.Memory": "memory", "VM.Config.Disk": "disk efi_disk tpm_state boot_order virtiofs",
		"VM.Config.Network": "network_device", "VM.Config.CDROM": "cdrom", "VM.Migrate": "node_name",
		"VM.Config.HWType":  "acpi audio_device hostpci hotplug machine rng scsi_hardware serial_device smbios tablet_device usb vga watchdog",
		"VM.Config.Options": "agent bios description keyboard_layout name on_boot operating_system protection startup tags",
	}),
	RootOnly: strings.Fields(`amd_sev cpu.affinity cpu.architecture kvm_arguments memory.hugepages memory.keep_hugepages
		hook_script_file_id hostpci.id usb.host`),
	Settings: []SettingNeed{
		{Prefix: "startup.", Need: startOrder},
		{Prefix: "pool_id", Need: poolChange},
		{Prefix: "hostpci.", Suffix: ".mapping", Need: useOfMapping("pci/{}")},
		{Prefix: "usb.", Suffix: ".mapping", Need: useOfMapping("usb/{}")},
		{Prefix: "virtiofs.", Suffix: ".mapping", Need: useOfMapping("dir/{}")},
		{Prefix: "rng.", Suffix: ".source", Value: "/dev/hwrng", Need: useOfMapping("hwrng")},
	},
	MigratesThroughHA: &Span{From: "0.93.0"},
}

var bpgContainerPrivileges = Privileges{
	Config: byPrivilege(map[string]string{
		"VM.Config.CPU": "cpu", "VM.Config.Memory": "memory", "VM.Config.Disk": "disk mount_point", "VM.Config.Network": "network_interface",
		"VM.Config.Options": "console description protection start_on_boot startup tags",
	}),
	RootOnly:   strings.Fields(`features.keyctl features.fuse features.mknod features.mount device_passthrough hook_script_file_id`),
	Privileged: privilegedUnless("unprivileged"),
}

var telmateVMPrivileges = Privileges{
	Config: byPrivilege(map[string]string{
		"VM.Config.CPU": "cpu cores sockets", "VM.Config.Memory": "memory balloon", "VM.Config.Disk": "disk disks efidisk boot bootdisk",
		"VM.Config.Network": "network", "VM.Migrate": "target_node",
		"VM.Config.HWType":  "hotplug kvm machine pci pcis scsihw serial smbios tablet usb usbs vga",
		"VM.Config.Options": "agent bios desc description name onboot protection qemu_os start_at_node_boot startup startup_shutdown tags",
	}),
	RootOnly: strings.Fields(`args cpu.affinity hostpci.host pci.raw_id usb.host usb.device_id usb.port_id`),
	Settings: []SettingNeed{
		{Prefix: "startup", Need: startOrder},
		{Prefix: "pool", Need: poolChange},
		{Prefix: "hastate", Need: haManagement},
		{Prefix: "pci", Suffix: ".mapping_id", Need: useOfMapping("pci/{}")},
		{Prefix: "usb", Suffix: ".mapping_id", Need: useOfMapping("usb/{}")},
		{Prefix: "rng.", Suffix: ".source", Value: "/dev/hwrng", Need: useOfMapping("hwrng")},
	},
}

var telmateContainerConfig = byPrivilege(map[string]string{
	"VM.Config.CPU": "cpu cores cpulimit cpuunits", "VM.Config.Memory": "memory swap",
	"VM.Config.Disk":    "rootfs mountpoint root_mount mount mounts",
	"VM.Config.Network": "network networks hostname name nameserver searchdomain dns",
	"VM.Config.Options": "description onboot protection start_at_node_boot startup startup_shutdown tags",
})

var telmateContainerPrivileges = Privileges{
	Config:     telmateContainerConfig,
	RootOnly:   strings.Fields(`features.keyctl features.fuse features.mknod features.mount hookscript`),
	Settings:   []SettingNeed{{Prefix: "pool", Need: poolChange}, {Prefix: "hastate", Need: haManagement}},
	Privileged: privilegedUnless("unprivileged"),
}

var telmateGuestPrivileges = Privileges{
	Config:     telmateContainerConfig,
	Settings:   []SettingNeed{{Prefix: "pool", Need: poolChange}},
	Privileged: func(values Values) bool { return values.Bool("privileged", false) && !values.Has("clone.0") },
}

// otherNeeds covers the resources that are not guests, by their type without the provider's prefix.
var otherNeeds = map[string][]SettingNeed{
	"pool":            {{Prefix: "pool_id", Need: poolManagement}, {Prefix: "poolid", Need: poolManagement}},
	"pool_membership": {{Prefix: "pool_id", Need: poolManagement}},
	"haresource":      {{Need: haManagement}},
	"hagroup":         {{Need: haManagement}},
	"harule":          {{Need: haManagement}},
}

// NeedsOf returns the privileges that a resource requires on paths other than guests, datastores and bridges.
func NeedsOf(resourceType string, values Values) (needs []Need) {
	t := For(resourceType)
	settings := t.Privileges.Settings
	if short, ours := strings.CutPrefix(strings.Replace(resourceType, "_virtual_environment", "", 1), "proxmox_"); ours && !t.IsGuest() {
		settings = otherNeeds[short]
	}
	if t.Privileges.Privileged != nil && t.Privileges.Privileged(values) {
		needs = append(needs, privilegedContainer)
	}
	for path := range values.Paths() {
		for i := range settings {
			if need, applies := settings[i].at(path, values, t.IsGuest()); applies && !slices.Contains(needs, need) {
				needs = append(needs, need)
			}
		}
	}
	slices.SortFunc(needs, func(a, b Need) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Purpose, b.Purpose)) })
	return needs
}

func (s *SettingNeed) at(path string, values Values, ofGuest bool) (Need, bool) {
	if !strings.HasPrefix(path, s.Prefix) || !strings.HasSuffix(path, s.Suffix) {
		return Need{}, false
	}
	// -1 means no start order.
	value := values.Text(path)
	if value == "" || value == "-1" || s.Value != "" && value != s.Value {
		return Need{}, false
	}
	need := s.Need
	if need.Path = strings.Replace(need.Path, "{}", value, 1); ofGuest {
		need.Setting, _, _ = strings.Cut(path, ".")
	}
	return need, true
}

// MigrationNeeds returns what a release needs to move a VM to another node, besides VM.Migrate.
func (t *Type) MigrationNeeds(version string, managedByHA bool) []Need {
	switch span := t.Privileges.MigratesThroughHA; {
	case span == nil || !span.holds(t.Provider, t.Provider.place(version)):
		return nil
	case managedByHA:
		return []Need{haLookup, haMigration}
	}
	return []Need{haLookup}
}
