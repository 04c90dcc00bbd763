package sim

import (
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
)

var (
	// callParameters are sent with a configuration, but are not settings.
	callParameters = strings.Fields(`vmid node start storage ostemplate password ssh-public-keys pool
		digest delete skiplock force unique background_delay ignore-unpack-errors`)
	numericSettings = strings.Fields(`acpi balloon ciupgrade console cores cpuunits kvm numa onboot
		protection shares sockets swap tablet template tty unprivileged vcpus`)
)

// family is a setting's name without its index: scsi0 is a scsi.
func family(key string) string { return strings.TrimRight(key, "0123456789") }

func privilegeFor(key, value string) string {
	switch family(key) {
	case "cores", "sockets", "cpu", "vcpus", "cpulimit", "cpuunits", "numa":
		return "VM.Config.CPU"
	case "memory", "balloon", "swap", "shares":
		return "VM.Config.Memory"
	case "net", "hostname":
		return "VM.Config.Network"
	case "ipconfig", "ciuser", "cipassword", "cicustom", "citype", "ciupgrade", "sshkeys", "nameserver", "searchdomain":
		return "VM.Config.Cloudinit"
	case "acpi", "machine", "scsihw", "serial", "tablet", "vga", "kvm":
		return "VM.Config.HWType"
	}
	switch {
	case isDrive(key) && strings.Contains(value, "media=cdrom"):
		return "VM.Config.CDROM"
	case isDrive(key):
		return "VM.Config.Disk"
	}
	return "VM.Config.Options"
}

// mayConfigure checks the privileges that each of the settings needs.
func (c *Cluster) mayConfigure(guest *Guest, settings map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if slices.Contains(callParameters, key) {
			continue
		}
		if err := c.require("/vms/"+guest.id(), privilegeFor(key, settings[key])); err != nil {
			return err
		}
		if err := c.mayUse(key, settings[key]); err != nil {
			return err
		}
	}
	return nil
}

// mayUse checks the privilege on the bridge or datastore that a setting names.
func (c *Cluster) mayUse(key, value string) error {
	switch properties := model.Properties(value); {
	case family(key) == "net":
		return c.require(strings.TrimSuffix("/sdn/zones/localnetwork/"+properties["bridge"]+"/"+properties["tag"], "/"), "SDN.Use")
	case isDrive(key) && properties["media"] != "cdrom":
		return c.require("/storage/"+parseDrive(value).datastore, "Datastore.AllocateSpace")
	}
	return nil
}

// configure stores all of the settings, or none. A setting that fails to hot-plug is stored as pending, and is an error too.
func (c *Cluster) configure(guest *Guest, settings map[string]string) error {
	draft, volumes, touched := guest.copy(), guest.volumes(), model.SplitTags(settings["delete"])
	for _, key := range touched {
		if family(key) == "unused" || (isDrive(key) && settings["force"] == "1") {
			freed := parseDrive(draft.Config[key]).id()
			volumes = slices.DeleteFunc(volumes, func(id string) bool { return id == freed })
		}
		delete(draft.Config, key)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if slices.Contains(callParameters, key) {
			continue
		}
		value, err := c.normalSetting(&draft, key, settings[key], volumes)
		if err != nil {
			return err
		}
		if draft.Config[key] = value; value == "" {
			delete(draft.Config, key)
		}
		touched = append(touched, key)
	}
	if number(draft.Config["balloon"]) > int(memorySize(draft.Config["memory"])/model.MiB) {
		return errors.New("balloon value too large (must be smaller than assigned memory)")
	}
	if draft.followBootOrder(settings) {
		touched = append(touched, "boot")
	}
	var hotplugErr error
	if draft.superseded = nil; guest.Running {
		hotplugErr = guest.markPending(&draft, touched)
	}
	draft.keepUnused(volumes)
	*guest = draft
	return hotplugErr
}

// mayUpdate rejects changes that an existing guest does not allow.
func (g *Guest) mayUpdate(settings map[string]string) error {
	container, protected := g.Kind == model.KindLXC, g.Config["protection"] == "1"
	for _, key := range model.SplitTags(settings["delete"]) {
		switch {
		case g.Config[key] == "":
		case container && slices.Contains([]string{"memory", "rootfs", "ostype"}, key):
			return fmt.Errorf("unable to delete required option '%s'", key)
		case protected && (isDrive(key) || family(key) == "unused"):
			return fmt.Errorf("can't remove drive '%s' - protection mode enabled", key)
		case (family(key) == "unused" || isDrive(key) && settings["force"] == "1") && g.inSnapshot(parseDrive(g.Config[key]).id()):
			return fmt.Errorf("unable to delete '%s' - volume is still in use (snapshot?)", parseDrive(g.Config[key]).id())
		}
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		switch {
		case container && key == "unprivileged":
			return fmt.Errorf("unable to modify read-only option: '%s'", key)
		case container && protected && isDrive(key):
			return fmt.Errorf("can't update %s drive '%s' - protection mode enabled", g.title(), key)
		}
	}
	return g.unlocked()
}

func (c *Cluster) updateConfig(r *request, guest *Guest) (any, error) {
	if err := cmp.Or(c.mayConfigure(guest, r.params), guest.mayUpdate(r.params)); err != nil {
		return nil, err
	}
	return nil, c.configure(guest, r.params)
}

func (c *Cluster) unlink(r *request, guest *Guest) (any, error) {
	r.params = map[string]string{"delete": r.params["idlist"], "force": r.params["force"]}
	return c.updateConfig(r, guest)
}

func (c *Cluster) updateConfigAsTask(r *request, guest *Guest) (any, error) {
	if _, err := c.updateConfig(r, guest); err != nil {
		return nil, err
	}
	return c.startGuestTask(r, guest, "config", func() error { return nil }, "update "+guest.title()), nil
}

// apiValue returns a setting as the API reports it.
func (g Guest) apiValue(key, value string) any {
	switch {
	case key == "cipassword":
		return "**********"
	case slices.Contains(numericSettings, key), key == "memory" && g.Kind == model.KindLXC:
		return json.Number(value)
	}
	return value
}

func (g Guest) digest() string { return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, g.Config))) }

// keys names every setting that is in effect or pending.
func (g Guest) keys() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(g.Config)), maps.Keys(g.superseded))
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (c *Cluster) guestConfig(r *request, guest *Guest) (any, error) {
	config := object{"digest": guest.digest()}
	for _, key := range guest.keys() {
		value := guest.Config[key]
		if r.params["current"] == "1" {
			value = guest.current(key)
		}
		// A test gives the lines of an ID map as idmap0, idmap1 and so on, which is how the client returns them.
		if lines, _ := config["lxc"].([][2]string); family(key) == "idmap" {
			config["lxc"] = append(lines, [2]string{"lxc.idmap", value})
		} else if value != "" {
			config[key] = guest.apiValue(key, value)
		}
	}
	if memory, isText := config["memory"].(string); isText && c.faults.NumericMemory {
		config["memory"] = number(memory)
	}
	return config, nil
}

func pendingConfig(_ *request, guest *Guest) (any, error) {
	rows := []object{{"key": "digest", "value": guest.digest()}}
	for _, key := range guest.keys() {
		row, inEffect, wanted := object{"key": key}, guest.current(key), guest.Config[key]
		if inEffect != "" {
			row["value"] = guest.apiValue(key, inEffect)
		}
		switch wanted {
		case inEffect:
		case "":
			row["delete"] = 1
		default:
			row["pending"] = guest.apiValue(key, wanted)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
