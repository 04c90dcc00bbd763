package adopting

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/input"
)

// setting is the value of one resource attribute for a live guest. Empty text means unset.
type setting struct {
	path, text string
	// essential settings are written even into a resource block that leaves them out.
	// recorded ones differ from such a block after the import.
	essential, recorded bool
}

func numberText(number int) string {
	return strings.TrimPrefix(strconv.Itoa(number), "0")
}

// liveSettings returns a live guest's values as attributes of a declared guest's resource. Those that affect other attributes come first.
func liveSettings(guest model.Guest, spec model.Spec, live model.GuestConfig) []setting {
	t := provider.For(guest.Type)
	settings := []setting{
		{path: guest.FactPath(model.FactVMID), text: numberText(spec.VMID)},
		{path: guest.FactPath(model.FactNode), text: spec.Node},
		{path: guest.FactPath(model.FactCores), text: numberText(max(spec.Cores, 1))},
		{path: guest.FactPath(model.FactMemory), text: numberText(cmp.Or(spec.MemoryMB, 512))},
		{path: t.Paths.Protection.In(guest.Attributes), text: strconv.FormatBool(spec.Protection)},
	}
	if started := t.Paths.Started.In(guest.Attributes); t.Rules.Defaults[started] == "true" {
		settings = append(settings, setting{path: started, text: strconv.FormatBool(spec.Started)})
	}
	for _, own := range t.Import.Settings {
		// A block that left out unprivileged = true would replace the container.
		text, replaces := own.In(live), t.Rules.Effects[own.Path] == provider.Replaces
		settings = append(settings, setting{path: own.Path, text: text, essential: replaces && text == "true"})
	}
	settings = slices.Concat(settings, diskSettings(guest, spec, live), nicSettings(t.NICsIn(guest.Attributes), spec, live))
	return slices.DeleteFunc(settings, func(s setting) bool { return s.path == "" })
}

func diskSettings(guest model.Guest, spec model.Spec, live model.GuestConfig) (settings []setting) {
	var slots []string
	for _, disk := range spec.Disks {
		slots = append(slots, disk.Slot)
	}
	for i, place := range provider.For(guest.Type).PlaceDisks(guest.Attributes, slots) {
		if place.DiskList == nil {
			continue
		}
		disk := spec.Disks[i]
		add := func(field, text string) {
			settings = append(settings, setting{path: place.Field(field), text: text, essential: disk.MountPath == ""})
		}
		if place.Positional {
			add(place.SlotField, disk.Slot)
		}
		add(place.MountPath, disk.MountPath)
		add(place.Datastore, cmp.Or(disk.Datastore, model.Properties(live[disk.Slot])[""]))
		switch {
		case disk.SizeGB == 0:
		case place.SizeUnit != "" || input.SizeText.MatchString(place.Text(guest.Attributes, place.Size)):
			add(place.Size, fmt.Sprintf("%gG", disk.SizeGB))
		default:
			add(place.Size, numberText(int(disk.SizeGB)))
		}
	}
	return settings
}

func nicSettings(paths *provider.NICPaths, spec model.Spec, live model.GuestConfig) (settings []setting) {
	for i, nic := range spec.NICs {
		device := model.Properties(live["net"+strconv.Itoa(i)])
		settings = append(settings,
			setting{path: paths.Bridge.Attribute(i), text: nic.Bridge, essential: true},
			setting{path: paths.VLAN.Attribute(i), text: numberText(nic.VLAN), essential: true, recorded: true},
			setting{path: paths.MAC.Attribute(i), text: nic.MAC},
			setting{path: paths.Firewall.Attribute(i), text: strconv.FormatBool(device["firewall"] == "1")})
		for key, text := range device {
			if text == nic.MAC && key != "macaddr" {
				settings = append(settings, setting{path: paths.Model.Attribute(i), text: key})
			}
		}
		// An attribute that is a list of properties has the same name and format as the Proxmox option.
		if path, key := paths.IPv4.At(i); key != "" {
			settings = append(settings, setting{path: path, text: live[path]})
			continue
		}
		if flag := paths.DHCP.Attribute(i); flag != "" && nic.IPv4 == "dhcp" {
			settings, nic.IPv4 = append(settings, setting{path: flag, text: "true"}), ""
		}
		address := func(path provider.NICPath, text string) setting {
			return setting{path: path.Attribute(i), text: text, recorded: true}
		}
		settings = append(settings, address(paths.IPv4, nic.IPv4), address(paths.Gateway, nic.Gateway),
			address(paths.IPv6, nic.IPv6), address(paths.Gateway6, nic.Gateway6))
	}
	return settings
}
