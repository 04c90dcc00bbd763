package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
)

// The rules are those of vmconfig_hotplug_pending in qemu-server and in pve-container.

const defaultHotplug = "network,disk,usb"

var (
	// immediateSettings never wait for a start, whether they are set or deleted.
	immediateSettings = map[model.Kind][]string{
		model.KindVM: strings.Fields(`description hookscript lock migrate_downtime migrate_speed name onboot protection shares
			startup tags vmstatestorage cpuunits cpulimit unused template
			cicustom cipassword citype ciupgrade ciuser ipconfig nameserver searchdomain sshkeys`),
		model.KindLXC: strings.Fields(`description onboot startup protection hostname hookscript cores tags lock
			memory swap cpulimit cpuunits net unused template`),
	}
	// coldDriveOptions are those that an attached disk cannot change.
	coldDriveOptions = strings.Fields(`aio discard iothread queues product cache ssd vendor ro`)
	usbHotplugGuests = strings.Fields(`l26 win8 win10 win11`)
)

// settingChange is one setting of a running guest. An empty value is one that is not set.
type settingChange struct{ key, from, to string }

// changesAny reports whether any of the named properties differs.
func (s settingChange) changesAny(names ...string) bool {
	from, to := model.Properties(s.from), model.Properties(s.to)
	return slices.ContainsFunc(names, func(name string) bool { return from[name] != to[name] })
}

// hotplugs reports whether the guest's hotplug setting, as it is in effect, has the feature.
func (g Guest) hotplugs(feature string) bool {
	features := cmp.Or(g.current("hotplug"), "1")
	if features == "1" {
		features = defaultHotplug
	}
	return slices.Contains(model.SplitTags(features), feature)
}

// appliesLive reports whether a change applies to a running guest immediately. After an error, it stays pending too.
func (g Guest) appliesLive(s settingChange) (bool, error) {
	name := family(s.key)
	switch {
	case slices.Contains(immediateSettings[g.Kind], name):
		return true, nil
	case g.Kind == model.KindLXC:
		return (name == "mp" || name == "dev") && s.from == "", nil
	case isDrive(s.key):
		return g.driveAppliesLive(s)
	}
	switch name {
	case "hotplug":
		return !strings.Contains(s.from+s.to, "cpu") && !strings.Contains(s.from+s.to, "memory"), nil
	case "tablet":
		return g.hotplugs("usb"), nil
	case "usb":
		return g.hotplugs("usb") && slices.Contains(usbHotplugGuests, g.current("ostype")), nil
	case "vcpus":
		return g.hotplugs("cpu"), nil
	case "memory":
		return g.hotplugs("memory"), nil
	case "balloon":
		return (s.from == "0") == (s.to == "0"), nil
	case "net":
		replugged := s.from == "" || s.to == "" || s.changesAny(append([]string{"queues", "mtu"}, nicModels...)...)
		return !replugged || g.hotplugs("network"), nil
	case "agent":
		return s.from != "" && s.to != "" && maps.Equal(coldAgentOptions(s.from), coldAgentOptions(s.to)), nil
	}
	return false, nil
}

func coldAgentOptions(setting string) map[string]string {
	options := model.Properties(setting)
	options["enabled"] = cmp.Or(options["enabled"], options[""])
	delete(options, "")
	delete(options, "fstrim_cloned_disks")
	if options["enabled"] != "1" {
		clear(options)
	}
	return options
}

func (g Guest) driveAppliesLive(s settingChange) (bool, error) {
	bus, from, to := family(s.key), parseDrive(s.from), parseDrive(s.to)
	pluggable := g.hotplugs("disk") && (bus == "scsi" || bus == "virtio")
	switch {
	case bus == "efidisk", bus == "tpmstate":
		return false, nil
	case s.from == "":
		return pluggable, nil
	case s.to != "" && from.cdrom() != to.cdrom():
		return false, errors.New("unable to change media type")
	case s.to != "" && from.cdrom():
		return true, nil
	case from.id() == to.id():
		return !s.changesAny(coldDriveOptions...), nil
	case pluggable && !from.cdrom() && slices.Contains(bootOrder(g.current("boot")), s.key):
		return false, fmt.Errorf("can't unplug bootdisk '%s'", s.key)
	}
	return pluggable, nil
}

// markPending records which of the draft's values cannot apply to the running guest yet. It tries only the touched settings.
func (g Guest) markPending(draft *Guest, touched []string) error {
	draft.superseded = map[string]string{}
	for key, inEffect := range g.superseded {
		if inEffect != draft.Config[key] {
			draft.superseded[key] = inEffect
		}
	}
	problems := map[string]string{}
	for _, key := range touched {
		change := settingChange{key: key, from: g.current(key), to: draft.Config[key]}
		if change.from == change.to {
			continue
		}
		taken, err := g.appliesLive(change)
		if err != nil {
			problems[key] = "hotplug problem - " + err.Error()
		}
		if draft.superseded[key] = change.from; taken {
			delete(draft.superseded, key)
		}
	}
	if len(problems) > 0 {
		return badParameters(problems)
	}
	return nil
}

// applyPending puts every pending change into effect, as a start or a stop does.
func (g *Guest) applyPending() {
	volumes := g.volumes()
	g.superseded = nil
	g.keepUnused(volumes)
}

// Pending names the settings that wait for the guest's next start.
func (g Guest) Pending() []string {
	if !g.Running {
		return nil
	}
	return slices.Sorted(maps.Keys(g.superseded))
}

func bootOrder(setting string) []string { return model.SplitTags(model.Properties(setting)["order"]) }

// followBootOrder drops deleted devices from the boot order and appends new CD-ROMs, unless the call sets the order itself.
func (g *Guest) followBootOrder(settings map[string]string) bool {
	order := bootOrder(g.Config["boot"])
	if len(order) == 0 || settings["boot"] != "" {
		return false
	}
	deleted := model.SplitTags(settings["delete"])
	next := slices.DeleteFunc(slices.Clone(order), func(key string) bool { return slices.Contains(deleted, key) })
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if d := parseDrive(g.Config[key]); isDrive(key) && d.cdrom() && !d.cloudInit() && !slices.Contains(next, key) {
			next = append(next, key)
		}
	}
	if slices.Equal(order, next) {
		return false
	}
	g.Config["boot"] = "order=" + strings.Join(next, ";")
	return true
}
