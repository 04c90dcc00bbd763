package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

// hasNoAddress is false for a running guest that cannot be queried, since it may be up.
func (g *guestExamination) hasNoAddress() bool {
	return slices.Contains([]model.AddressState{
		model.AddressStopped, model.AddressAgentSilent, model.AddressLinkLocal, model.AddressNone,
	}, g.address.State)
}

// bootOrder is nil if the setting is absent or in the legacy format. Any disk can then boot.
func (g *guestExamination) bootOrder() []string {
	return strings.FieldsFunc(model.Properties(g.config["boot"])["order"], func(r rune) bool { return r == ';' })
}

func (g *guestExamination) bootDisk(ctx context.Context, c *Check) {
	order := g.bootOrder()
	// Disks starts with the first disk of the boot order, if that has one.
	if len(g.spec.Disks) > 0 && (len(order) == 0 || slices.Contains(order, g.spec.Disks[0].Slot)) {
		disk := g.spec.Disks[0]
		c.Summary = disk.Slot + " on " + cmp.Or(disk.Datastore, "a device of the node")
		g.checkBootVolume(ctx, c, disk)
		return
	}
	c.Summary = "none in the boot order"
	// It may be meant to boot from the network or an installer.
	other := slices.IndexFunc(order, func(slot string) bool {
		return g.config[slot] != "" && !strings.Contains(g.config[slot], "cloudinit") && !strings.HasPrefix(g.config[slot], "none")
	})
	severity := model.BlockerIf(g.hasNoAddress() || other < 0 && g.address.IP == "")
	switch {
	case other >= 0 && (len(g.spec.Disks) == 0 || g.address.IP != ""):
		c.Summary = "none, it boots from " + order[other]
	case len(g.spec.Disks) == 0:
		c.Summary = "none"
		fix := "Give it a disk from an image or a template " + g.where() + "."
		if unused := g.config["unused0"]; unused != "" {
			fix = "The detached disk " + unused + " may be its boot disk. Attach it again " + g.where() + "."
		}
		c.add(severity, "no-boot-disk", fix, "it has no disk to boot from")
	default:
		c.add(severity, "boot-order", "Put "+g.spec.Disks[0].Slot+" first in the boot order "+g.where()+".",
			"its boot order (%s) has none of its disks", strings.Join(order, ", "))
	}
}

func (g *guestExamination) checkBootVolume(ctx context.Context, c *Check, disk model.Disk) {
	volume := model.VolumeIn(g.config[disk.Slot])
	onDatastore := strings.Contains(volume, ":") && !strings.HasPrefix(volume, "/")
	if !onDatastore || !g.checkDatastore(c, disk.Datastore, g.guest.Kind.DiskContent()) || !g.stopped() {
		return
	}
	// Proxmox omits volumes that the login cannot use.
	if !g.permissions.Allows(g.path(), "VM.Config.Disk") && !g.permissions.Allows(model.StorageACL(disk.Datastore), "Datastore.Allocate") {
		g.lacks(c, "VM.Config.Disk", g.path())
		return
	}
	if g.lacksVolume(ctx, c, volume) {
		look := "Look for it on the other nodes with `pvesm list " + disk.Datastore + "`. "
		c.advise(model.Blocker, "boot-disk-missing", g.advice(look+"If it is gone, ", model.CommandRestore, " to restore it from a backup."),
			"its boot disk %s does not exist on %s", volume, g.guest.Node)
	}
}

// checkDatastore reports whether the guest's node can use a datastore for a type of content.
func (g *guestExamination) checkDatastore(c *Check, name, content string) bool {
	switch storage, found := g.snapshot.Storage(g.guest.Node, name); {
	case !found && !g.permissions.Allows(model.StorageACL(name), "Datastore.Audit"):
		g.lacks(c, "Datastore.Audit", model.StorageACL(name))
	case !found:
		c.add(model.BlockerIf(g.stopped()), "datastore-missing", "Add the node to the datastore, or enable it, under Datacenter > Storage.",
			"%s has no datastore %s", g.guest.Node, name)
	case !storage.Active:
		c.add(model.BlockerIf(g.hasNoAddress()), "datastore-inactive", storageStatusFix,
			"the datastore %s is not available on %s", name, g.guest.Node)
	case !storage.Accepts(content):
		fix := fmt.Sprintf("%spvesm set %s --content %s,%s", asRoot, name, strings.Join(storage.Content, ","), content)
		// A start checks the content type of a disk, but not that of a snippet.
		c.add(model.BlockerIf(g.stopped() && content != "snippets"), "datastore-content", fix,
			"%s does not allow the content type %s", name, content)
	case storage.Total > 0 && storage.Used >= storage.Total:
		c.add(model.Warning, "datastore-full", "Free some space on it.", "the datastore %s is full, so writes to it can fail", name)
		return true
	default:
		return true
	}
	return false
}

func (g *guestExamination) lacksVolume(ctx context.Context, c *Check, volume string) bool {
	datastore, name, _ := strings.Cut(volume, ":")
	listed, err := g.Cluster.Volumes(ctx, model.Datastore{Node: g.guest.Node, Name: datastore})
	if err != nil {
		g.cannotTell(c, err)
	}
	// A linked clone's disk may be written with or without its base.
	return err == nil && !slices.ContainsFunc(listed, func(id string) bool {
		return path.Base(strings.TrimPrefix(id, datastore+":")) == path.Base(name)
	})
}

func (g *guestExamination) snippets(ctx context.Context, c *Check) {
	snippets := slices.DeleteFunc(append(slices.Clone(g.spec.Snippets), g.config["hookscript"]), func(id string) bool { return id == "" })
	c.Summary = cmp.Or(listSome(snippets), "none")
	for _, snippet := range snippets {
		switch datastore, _, _ := strings.Cut(snippet, ":"); {
		case !g.permissions.Allows(model.StorageACL(datastore), "Datastore.Allocate"):
			g.lacks(c, "Datastore.Allocate", model.StorageACL(datastore))
		case g.checkDatastore(c, datastore, "snippets") && g.lacksVolume(ctx, c, snippet):
			fix := "Restore the file. If Terraform manages it, an apply does that. A local datastore has its own files on each node."
			c.add(model.BlockerIf(g.stopped()), "snippet-missing", fix,
				"the snippet %s does not exist on %s, so a start fails", snippet, g.guest.Node)
		}
		if model.HasBlocker(c.Findings) {
			return
		}
	}
}

func (g *guestExamination) bridges(ctx context.Context, c *Check) {
	slots := slices.DeleteFunc(slices.Sorted(maps.Keys(g.config)), func(key string) bool { return !model.IsNICSlot(key) })
	if len(slots) == 0 {
		c.Summary = "no network device"
		// A VM may have a network card passed through.
		passedThrough := g.config["hostpci0"] != "" || g.config["usb0"] != ""
		if g.address.IP == "" {
			c.add(model.BlockerIf(!passedThrough), "no-network-device", "Add one "+g.where()+".", "it has no network device")
		}
		return
	}
	var described []string
	for _, slot := range slots {
		device := model.Properties(g.config[slot])
		described = append(described, slot+" on "+describeNetwork(device["bridge"], device["tag"]))
	}
	c.Summary = strings.Join(described, "; ")
	bridges, err := g.Cluster.BridgeDetails(ctx, g.guest.Node)
	if err != nil {
		g.cannotTell(c, err)
		return
	}
	for _, slot := range slots {
		if g.checkNIC(c, slot, bridges); model.HasBlocker(c.Findings) {
			return
		}
	}
}

func describeNetwork(bridge, vlan string) string {
	if vlan == "" || vlan == "0" {
		return cmp.Or(bridge, "no bridge")
	}
	return bridge + ", VLAN " + vlan
}

func (g *guestExamination) checkNIC(c *Check, slot string, bridges []model.Bridge) {
	device, severity := model.Properties(g.config[slot]), model.BlockerIf(g.hasNoAddress() && !g.stopped())
	name := device["bridge"]
	vlan, _ := strconv.Atoi(device["tag"])
	at := slices.IndexFunc(bridges, func(b model.Bridge) bool { return b.Name == name })
	switch {
	case name == "":
	case at < 0 && !g.seesBridge(name):
		g.lacks(c, "SDN.Audit", "/sdn")
	case at < 0:
		var names []string
		for _, bridge := range bridges {
			names = append(names, bridge.Name)
		}
		fix := fmt.Sprintf("Create the bridge on %s, or choose another %s. The node has: %s.",
			g.guest.Node, g.where(), cmp.Or(listSome(names), "none"))
		c.add(model.BlockerIf(g.hasNoAddress()), "bridge-missing", fix, "%s is on %s, and %s has no such bridge", slot, name, g.guest.Node)
	case !bridges[at].Active:
		c.add(model.BlockerIf(g.hasNoAddress()), "bridge-down", "Apply the node's network configuration: run `ifreload -a` on "+g.guest.Node+".",
			"%s is on the bridge %s, which is not active", slot, name)
	case slices.Contains(strings.Split(g.config[slot], ","), "link_down=1"):
		c.add(severity, "link-down", "Connect it "+g.where()+".", "%s is set to disconnected", slot)
	case vlan > 0 && bridges[at].VLANAware && !carries(bridges[at].VLANs, vlan):
		c.add(severity, "vlan-not-carried", "Add the VLAN to the bridge's VLAN IDs on "+g.guest.Node+", or choose another "+g.where()+".",
			"%s is in VLAN %d, and %s carries only %s", slot, vlan, name, bridges[at].VLANs)
	case bridges[at].Isolated:
		g.isolatedBridge = cmp.Or(g.isolatedBridge, name)
	}
}

// seesBridge reports whether the node would list the bridge. Only a plain bridge's zone is known from its name.
func (g *guestExamination) seesBridge(name string) bool {
	place := "/sdn/zones/*"
	if strings.HasPrefix(name, "vmbr") {
		place = "/sdn/zones/localnetwork/" + name
	}
	return g.permissions.Allows(place, "SDN.Audit") || g.permissions.Allows(place, "SDN.Use")
}

// carries reports whether a list such as "2-100 200" includes the VLAN. An unparsable list includes every VLAN.
func carries(list string, vlan int) bool {
	spans := model.SplitTags(list)
	return len(spans) == 0 || slices.ContainsFunc(spans, func(span string) bool {
		from, to, _ := strings.Cut(span, "-")
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(cmp.Or(to, from))
		return firstErr != nil || lastErr != nil || first <= vlan && vlan <= last
	})
}
