package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Import describes the state that the provider writes when it imports a guest.
type Import struct {
	// Unreadable lists the create-only attributes, which an import leaves empty. A * matches any step.
	Unreadable Path
	// Unkept lists the attributes that Proxmox does not store. An import sets them to their defaults.
	Unkept Path
	// Settings lists what an import reads from the live configuration, in addition to Paths, disks and NICs.
	Settings []LiveSetting
	// Extra returns a setting that an import writes to the state even if the files omit it, or "".
	Extra func(declared Values, config map[string]string) (path, text string)
	// DeleteNeeds is an attribute that a delete requires but an import leaves empty, so one plan cannot both import and replace the guest.
	DeleteNeeds Path
	// AlwaysUpdates is set when an import leaves out some of the provider's own settings, so that an update always follows it.
	AlwaysUpdates bool
	// KeepsUndeclared is set when the provider does not touch disks and NICs that the files omit.
	KeepsUndeclared bool
}

// LiveSetting maps an attribute to a Proxmox option.
type LiveSetting struct {
	Path, Option string
	// Keys selects from a property string. The first key that is present is used; "" selects the value without a key.
	Keys    []string
	Default string
	Flag    bool
}

// In returns the attribute's value for a live configuration.
func (s LiveSetting) In(config map[string]string) string {
	text := config[s.Option]
	if s.Keys != nil {
		properties := Properties(text)
		text = ""
		for _, key := range s.Keys {
			text = cmp.Or(text, properties[key])
		}
	}
	if s.Flag {
		return strconv.FormatBool(text == "1")
	}
	return cmp.Or(text, s.Default)
}

// Covering returns the prefix of path that matches one of these patterns, or "".
func (p Path) Covering(path string) string {
	for pattern := range strings.FieldsSeq(string(p)) {
		if start, _, matches := matchSteps(path, pattern); matches {
			return start
		}
	}
	return ""
}

// PlaceDisks returns the path in the resource for the disk in each slot. DiskList is nil for a disk that cannot be declared.
func (t *Type) PlaceDisks(values Values, slots []string) []Disk {
	declared, places, filled := t.DisksIn(values), make([]Disk, len(slots)), 0
	positional := slices.IndexFunc(t.Disks, func(list DiskList) bool { return list.Positional })
	for i, slot := range slots {
		switch at := slices.IndexFunc(declared, func(d Disk) bool { return d.Slot == slot }); {
		case at >= 0 && !declared[at].Positional:
			places[i] = declared[at]
		case positional >= 0:
			list := &t.Disks[positional]
			places[i] = Disk{DiskList: list, Path: strings.Replace(list.At, "*", strconv.Itoa(filled), 1), Slot: slot}
			filled++
		}
	}
	return places
}

var bpgVMImport = Import{
	Unreadable: "clone disk.*.file_id " + bpgSnippets,
	Unkept:     "agent.0.wait_for_ip agent.0.timeout",
	Settings: []LiveSetting{
		{Path: "on_boot", Option: "onboot", Flag: true},
		{Path: "bios", Option: "bios", Default: "seabios"},
		{Path: "agent.0.enabled", Option: "agent", Keys: []string{"", "enabled"}, Flag: true},
		{Path: "cpu.0.sockets", Option: "sockets", Default: "1"},
		{Path: "cpu.0.type", Option: "cpu", Keys: []string{"", "cputype"}, Default: "qemu64"},
		{Path: "memory.0.floating", Option: "balloon", Default: "0"},
	},
}

var bpgContainerImport = Import{
	Unreadable: "clone initialization.0.user_account operating_system.0.template_file_id",
	Settings: []LiveSetting{
		{Path: "start_on_boot", Option: "onboot", Flag: true},
		{Path: "unprivileged", Option: "unprivileged", Flag: true},
		{Path: "memory.0.swap", Option: "swap", Default: "512"},
		{Path: "operating_system.0.type", Option: "ostype", Default: "unmanaged"},
		{Path: "features.0.nesting", Option: "features", Keys: []string{"nesting"}, Flag: true},
	},
	// Unless console=1 is explicit in Proxmox, the provider imports a console block, then reboots the container to remove it.
	Extra: func(declared Values, config map[string]string) (path, text string) {
		if config["console"] == "1" || declared.Has("console.0.enabled") {
			return "", ""
		}
		return "console.0.enabled", strconv.FormatBool(config["console"] != "0")
	},
	DeleteNeeds: "timeout_delete",
}

var bpgNewerImport = Import{
	Unreadable: "clone", KeepsUndeclared: true,
	Settings: []LiveSetting{{Path: "cpu.sockets", Option: "sockets", Default: "1"}},
}
