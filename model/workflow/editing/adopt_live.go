package editing

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// unreadable matches what only a guest's creation knows, so that an import leaves it empty. The group is what to ignore.
var unreadable = regexp.MustCompile(`^(clone|clone_id|full_clone|ostemplate|password|ssh_public_keys|initialization\.0\.user_account|` +
	`operating_system\.0\.template_file_id|initialization\.0\.\w+_file_id|disk\.\d+\.file_id)(\.|$)`)

// unreadableIn returns what recreates an imported guest for that reason, or may, where the provider's rules are not known.
func unreadableIn(first review.Change) (found []string) {
	paths := slices.Clone(first.ReplacePaths)
	for _, difference := range first.Differences {
		if first.Impact == impact.Unknown {
			paths = append(paths, difference.Path)
		}
	}
	for _, path := range paths {
		if match := unreadable.FindStringSubmatch(path); match != nil && !slices.Contains(found, match[1]) {
			found = append(found, match[1])
		}
	}
	return found
}

// setting is what one attribute of a resource is for a live guest. No text means unset.
type setting struct{ path, text string }

func numberText(number int) string {
	return strings.TrimPrefix(strconv.Itoa(number), "0")
}

// liveSettings spells a live guest as the resource of a declared one would, what decides about other attributes first.
func liveSettings(guest model.Guest, spec model.Spec, live model.GuestConfig) []setting {
	settings := []setting{
		{guest.FactPath(model.FactVMID), numberText(spec.VMID)},
		{guest.FactPath(model.FactNode), spec.Node},
		{guest.FactPath(model.FactCores), numberText(max(spec.Cores, 1))},
		{guest.FactPath(model.FactMemory), numberText(cmp.Or(spec.MemoryMB, 512))},
		{"protection", strconv.FormatBool(spec.Protection)},
	}
	onBoot := strconv.FormatBool(live["onboot"] == "1")
	switch guest.Type {
	case model.TypeVM:
		cpu := model.Properties(live["cpu"])
		settings = append(settings,
			setting{"started", strconv.FormatBool(spec.Started)}, setting{"on_boot", onBoot},
			setting{"bios", cmp.Or(live["bios"], "seabios")}, setting{"agent.0.enabled", strconv.FormatBool(spec.Agent)},
			setting{"cpu.0.sockets", numberText(max(spec.Sockets, 1))}, setting{"cpu.0.type", cmp.Or(cpu[""], cpu["cputype"], "qemu64")},
			setting{"memory.0.floating", strconv.Itoa(spec.BalloonMB)})
		for i, disk := range spec.Disks {
			at := fmt.Sprintf("disk.%d.", i)
			settings = append(settings, setting{at + "interface", disk.Slot}, setting{at + "datastore_id", disk.Datastore}, setting{at + "size", numberText(int(disk.SizeGB))})
		}
		return append(settings, nicSettings(spec, live, "network_device")...)
	case model.TypeContainer:
		settings = append(settings,
			setting{"started", strconv.FormatBool(spec.Started)}, setting{"start_on_boot", onBoot},
			setting{"unprivileged", strconv.FormatBool(live["unprivileged"] == "1")}, setting{"memory.0.swap", cmp.Or(live["swap"], "512")},
			setting{"operating_system.0.type", cmp.Or(live["ostype"], "unmanaged")},
			setting{"features.0.nesting", strconv.FormatBool(model.Properties(live["features"])["nesting"] == "1")})
		return slices.Concat(settings, volumeSettings(spec, live), nicSettings(spec, live, "network_interface"))
	}
	return append(settings, telmateSettings(guest, spec, live)...)
}

func volumeSettings(spec model.Spec, live model.GuestConfig) (settings []setting) {
	for i, disk := range spec.Disks {
		if i == 0 {
			settings = append(settings, setting{"disk.0.datastore_id", disk.Datastore}, setting{"disk.0.size", numberText(int(disk.SizeGB))})
			continue
		}
		at := fmt.Sprintf("mount_point.%d.", i-1)
		settings = append(settings, setting{at + "path", disk.MountPath}, setting{at + "volume", cmp.Or(disk.Datastore, model.Properties(live[disk.Slot])[""])})
		if disk.SizeGB > 0 {
			settings = append(settings, setting{at + "size", fmt.Sprintf("%gG", disk.SizeGB)})
		}
	}
	return settings
}

func nicSettings(spec model.Spec, live model.GuestConfig, list string) (settings []setting) {
	for i, nic := range spec.NICs {
		at, device := fmt.Sprintf("%s.%d.", list, i), model.Properties(live["net"+strconv.Itoa(i)])
		settings = append(settings, setting{at + "bridge", nic.Bridge}, setting{at + "vlan_id", numberText(nic.VLAN)},
			setting{at + "mac_address", nic.MAC}, setting{at + "firewall", strconv.FormatBool(device["firewall"] == "1")})
		for key, text := range device {
			if spec.Kind == model.KindVM && text == nic.MAC && key != "macaddr" {
				settings = append(settings, setting{at + "model", key})
			}
		}
		at = fmt.Sprintf("initialization.0.ip_config.%d.", i)
		settings = append(settings, setting{at + "ipv4.0.address", nic.IPv4}, setting{at + "ipv4.0.gateway", nic.Gateway},
			setting{at + "ipv6.0.address", nic.IPv6}, setting{at + "ipv6.0.gateway", nic.Gateway6})
	}
	return settings
}

func telmateSettings(guest model.Guest, spec model.Spec, live model.GuestConfig) (settings []setting) {
	if path := guest.FactPath(model.FactDisk); path != "" && len(spec.Disks) > 0 {
		settings = append(settings, setting{path, fmt.Sprintf("%gG", spec.DiskGB())}, setting{strings.TrimSuffix(path, "size") + "storage", spec.Disks[0].Datastore})
	}
	for i, nic := range spec.NICs {
		at := fmt.Sprintf("network.%d.", i)
		settings = append(settings, setting{at + "bridge", nic.Bridge}, setting{at + "tag", numberText(nic.VLAN)})
		if name := "ipconfig" + strconv.Itoa(i); spec.Kind == model.KindVM {
			settings = append(settings, setting{name, live[name]})
		} else {
			settings = append(settings, setting{at + "ip", nic.IPv4}, setting{at + "gw", nic.Gateway})
		}
	}
	return settings
}

// matching makes a new entry say what the live guest is, as far as the entry has fields for it.
func (d *draft) matching(address string, spec model.Spec, live model.GuestConfig) (*draft, error) {
	d = d.reshaped(address, spec)
	guest, _ := d.guest(address)
	entry, err := d.entry(guest)
	if err != nil {
		return nil, err
	}
	for _, wanted := range liveSettings(guest, spec, live) {
		guest, _ = d.guest(address)
		if guest.Attributes.Text(wanted.path) == wanted.text || !d.hasPlaceFor(guest, entry, wanted) {
			continue
		}
		value := model.Attributes{}
		if wanted.text != "" {
			value[wanted.path] = model.Value{Text: wanted.text}
		}
		// What cannot be written shows as a difference, or refuses the adoption later.
		if next, err := d.solve([]string{address}, false, func(d *draft, guest model.Guest) (goal, error) {
			return d.restoreGoal(guest, wanted.path, value, false)
		}); err == nil {
			d = next
		}
	}
	if guest, _ = d.guest(address); guest.IP() != spec.IP() {
		d = d.tryAssigning(address, Assignment{Field: string(model.FactIP), Text: cmp.Or(spec.IP(), "dhcp")})
	}
	if guest, _ = d.guest(address); guest.IP() == "" {
		d = d.withoutUnusedAddress(guest)
	}
	return d.tryAssigning(address, Assignment{Field: string(model.FactTags), Text: strings.Join(spec.Tags, ";")}), nil
}

// withoutUnusedAddress takes out the address that a new entry was given, where the guest turns out to have no cloud-init.
func (d *draft) withoutUnusedAddress(guest model.Guest) *draft {
	entry, _ := d.root.Entry(guest.Address)
	for _, fields := range leaves(nil, entry.Fields) {
		_, isAddress := addressIn(valueOf(fields.last()).Text)
		if name := fields.last().Name; !isAddress || !factNames[model.FactIP].MatchString(name) && !factNames[model.FactGateway].MatchString(name) {
			continue
		}
		if next := d.tryAssigning(guest.Address, Assignment{Field: fields.String(), Operation: Unset}); !next.differs(d) {
			d = next
		}
	}
	return d
}

// hasPlaceFor keeps a resource block from gaining every default, and a MAC from being pinned unasked.
func (d *draft) hasPlaceFor(guest model.Guest, entry config.Entry, wanted setting) bool {
	if entry.Shape != config.ResourceBlock {
		return true
	}
	isFact := slices.ContainsFunc(settableFacts, func(fact model.Fact) bool { return guest.FactPath(fact) == wanted.path })
	return guest.Attributes.Has(wanted.path) || isFact || strings.HasPrefix(wanted.path, "disk.") || strings.HasSuffix(wanted.path, ".bridge") || strings.HasSuffix(wanted.path, ".vlan_id")
}

func (d *draft) tryAssigning(address string, assignment Assignment) *draft {
	if next, err := d.assign([]string{address}, assignment); err == nil {
		if _, kept := next.guest(address); kept {
			return next
		}
	}
	return d
}

// reshaped grows and shrinks the entry's lists, and flips its switches, for as long as
// that brings the number of disks and network devices, and cloud-init, closer to the live guest's.
func (d *draft) reshaped(address string, live model.Spec) *draft {
	distance := func(d *draft) int {
		guest, _ := d.guest(address)
		apart := func(a, b int) int { return max(a-b, b-a) }
		total := apart(len(guest.Disks), len(live.Disks)) + apart(len(guest.NICs), len(live.NICs))
		if live.Kind == model.KindVM && guest.CloudInit != live.CloudInit {
			total++
		}
		return total
	}
	for progress := true; progress && distance(d) > 0; {
		guest, _ := d.guest(address)
		entry, _ := d.root.Entry(guest.Address)
		progress = false
		for _, assignment := range reshapings(nil, entry.Fields) {
			if next := d.tryAssigning(address, assignment); distance(next) < distance(d) {
				d, progress = next, true
				break
			}
		}
	}
	return d
}

// reshapings lists the changes to lists of objects first, as a switch could hide a disk that a list should lose.
func reshapings(above route, fields []config.Field) (assignments []Assignment) {
	var switches []Assignment
	for _, field := range fields {
		path := above.then(field)
		switch kind := kindOf(field); {
		case kind == config.BoolType:
			switches = append(switches, Assignment{Field: path.String(), Text: strconv.FormatBool(valueOf(field).Text != "true")})
		case kind == config.ListType && !isScalarList(field):
			assignments = append(assignments, Assignment{Field: path.String(), Operation: Append})
			if n := len(children(field)); n > 0 {
				assignments = append(assignments, Assignment{Field: path.String() + "." + strconv.Itoa(n-1), Operation: Unset})
			}
		case kind == config.ObjectType:
			assignments = append(assignments, reshapings(path, children(field))...)
		}
	}
	return append(assignments, switches...)
}

// firstApply compares a declared guest with what its import will record. Without the live configuration, only what no import can read differs.
func firstApply(guest model.Guest, live model.LiveGuest, config model.GuestConfig) review.Change {
	recorded, spec := guest, config.Spec(live)
	recorded.Attributes = maps.Clone(guest.Attributes)
	maps.DeleteFunc(recorded.Attributes, func(path string, value model.Value) bool {
		if guest.Type == model.TypeVM && strings.HasPrefix(path, "initialization.") && config != nil && !spec.CloudInit {
			return true
		}
		if strings.HasPrefix(path, "agent.0.wait_for_ip.") || path == "agent.0.timeout" && value.Text != "15m" {
			// Only the provider keeps these, so an import finds them at their defaults.
			return true
		}
		isRead := guest.Type == model.TypeVM && (strings.HasPrefix(path, "initialization.0.user_account") || slices.Contains(spec.Snippets, value.Text))
		return unreadable.MatchString(path) && !isRead
	})
	if config != nil {
		for _, actual := range append(liveSettings(guest, spec, config), setting{guest.FactPath(model.FactName), spec.Name}) {
			if actual.text == "" {
				delete(recorded.Attributes, actual.path)
			} else if guest.Attributes.Has(actual.path) || strings.HasSuffix(actual.path, ".vlan_id") || attrpath.Within(actual.path, "initialization") {
				recorded.Attributes[actual.path] = model.Value{Text: actual.text}
			}
		}
	}
	if guest.Type == model.TypeContainer && config != nil && config["console"] != "1" && !guest.Attributes.Has("console.0.enabled") {
		// Unless the setting is spelled out, the provider imports a console block, and reboots to drop it again.
		recorded.Attributes["console.0.enabled"] = model.Value{Text: strconv.FormatBool(config["console"] != "0")}
	}
	recorded.Spec, _ = model.SpecOf(recorded.Resource)
	for _, change := range review.Declared([]model.Guest{recorded}, []model.Guest{guest}, review.Edit{}) {
		return change
	}
	return review.Change{Impact: impact.None}
}
