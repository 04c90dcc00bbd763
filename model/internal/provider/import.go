package provider

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Import says what the provider records for a guest that it imports.
type Import struct {
	// Unreadable lists the create-only attributes, which an import leaves empty. A * matches any step.
	Unreadable Path
	// Unkept lists the attributes that exist only in the provider, which an import sets to their defaults.
	Unkept Path
	// Settings are read from the live configuration, besides those that the paths, disks and network devices cover.
	Settings []LiveSetting
	// Extra returns a setting that is recorded although the files leave it out, or "".
	Extra func(declared Values, config map[string]string) (path, text string)
	// DeleteNeeds is left empty by an import, and without it the guest cannot be replaced in the same plan.
	DeleteNeeds Path
	// KeepsUndeclared is set when the disks and network devices that the files leave out stay as they are.
	KeepsUndeclared bool
}

// LiveSetting ties an attribute to one of Proxmox's options.
type LiveSetting struct {
	Path, Option string
	// Keys picks from an option that is a list of properties. The first that is there counts, and "" is the bare value.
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

// Covering returns the start of a path that one of these paths represents, or "".
func (p Path) Covering(path string) string {
	for pattern := range strings.FieldsSeq(string(p)) {
		if start, _, matches := matchSteps(path, pattern); matches {
			return start
		}
	}
	return ""
}

// PlaceDisks returns where a resource would hold the disks in some slots. A disk that has no place has no list.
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
	// Unless the setting is written out, the provider imports a console block, and reboots to drop it again.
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
