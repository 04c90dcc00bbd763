package capacity

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// Guest is what one guest needs of a node. One with no Node is yet to be placed.
type Guest struct {
	model.Spec
	// Address is empty for an unmanaged guest.
	Address string
	// Devices names what the guest has of its node's own hardware and folders.
	Devices []string
}

func (g Guest) cores() float64 { return float64(g.VCPUs()) }

// Change is one managed guest before and after an apply. A side that does not exist is zero.
type Change struct {
	// Resource is the guest as it will be.
	Resource model.Resource
	// VMID is that of the guest on the cluster, or 0.
	VMID      int
	Was, Will model.Spec
}

func changeOf(member model.Member) Change {
	var change Change
	if member.Live != nil {
		change.VMID = member.Live.VMID
	}
	if recorded := member.Recorded; recorded != nil {
		change.Resource, change.Was, change.Will = recorded.Resource, recorded.Spec, recorded.Spec
	}
	if member.Sync == model.ToDestroy {
		change.Will = model.Spec{}
	}
	declared := member.Declared
	if declared == nil {
		return change
	}
	change.Resource, change.Will = declared.Resource, declared.Spec
	if member.Recorded == nil && member.Live == nil {
		return change
	}
	if declared.Ignores(declared.FactPath(model.FactNode)) || declared.Node == "" {
		change.Will.Node = member.Node()
	}
	if declared.Ignores(declared.FactPath(model.FactMemory)) || declared.MemoryMB == 0 {
		change.Will.MemoryMB = int(member.Memory() / model.MiB)
	}
	if member.Recorded == nil {
		change.Was = declared.Spec
		change.Was.Node = member.Node()
	}
	change.Will.Disks = completed(declared.Disks, change.Was.Disks)
	return change
}

// completed fills in what the files leave to the template: whole disks, and a disk's datastore or size.
func completed(declared, existing []model.Disk) []model.Disk {
	disks := slices.Clone(declared)
	for _, had := range existing {
		if at := slices.IndexFunc(disks, func(disk model.Disk) bool { return disk.Slot == had.Slot }); at < 0 {
			disks = append(disks, had)
		} else {
			disks[at].Datastore, disks[at].SizeGB = cmp.Or(disks[at].Datastore, had.Datastore), max(disks[at].SizeGB, had.SizeGB)
		}
	}
	return disks
}

// guest returns the guest as it will be, with what only the cluster knows of it.
func (c Change) guest(live Guest) Guest {
	guest := Guest{Spec: c.Will, Address: c.Resource.Address, Devices: live.Devices}
	guest.Name, guest.Node = cmp.Or(guest.Name, live.Name), cmp.Or(guest.Node, live.Node)
	guest.MemoryMB = cmp.Or(guest.MemoryMB, live.MemoryMB)
	if guest.Cores == 0 {
		guest.Cores, guest.Sockets = live.Cores, live.Sockets
	}
	// One that runs counts until an edit turns it off.
	guest.Started = guest.Started || live.Started && !c.Was.Started
	guest.Disks = completed(guest.Disks, live.Disks)
	if len(guest.NICs) == 0 {
		guest.NICs = live.NICs
	}
	t := provider.For(c.Resource.Type)
	for _, name := range t.Paths.Datastores.Texts(c.Resource.Attributes) {
		// An EFI disk or a cloud-init drive takes next to no room, but needs its datastore.
		if !slices.ContainsFunc(guest.Disks, func(disk model.Disk) bool { return disk.Datastore == name }) {
			guest.Disks = append(guest.Disks, model.Disk{Datastore: name})
		}
	}
	if len(guest.Devices) == 0 {
		for _, claim := range t.Claims(c.Resource.Attributes) {
			if claim.What == provider.OwnDevice || claim.What == provider.OwnMount || strings.HasPrefix(claim.ID, "/dev/") {
				guest.Devices = append(guest.Devices, cmp.Or(claim.ID, string(claim.What)))
			}
		}
	}
	return guest
}

var (
	deviceSlot = regexp.MustCompile(`^(hostpci|usb|virtiofs|parallel|dev)\d+$`)
	// pathSlot is passed through when its value is a path on the node.
	pathSlot = regexp.MustCompile(`^(scsi|virtio|sata|ide|mp|serial)\d+$`)
)

func (c *Cluster) liveGuest(live model.LiveGuest) Guest {
	if live.VMID == 0 {
		return Guest{}
	}
	config := c.survey.Configs[live.VMID]
	guest := Guest{Spec: config.Spec(live)}
	guest.Template, guest.Tags, guest.Started = live.Template, live.Tags, live.Status != "stopped" && !live.NodeDown
	guest.MemoryMB = max(guest.MemoryMB, int(live.Memory/model.MiB))
	if guest.Cores == 0 {
		guest.Cores = int(math.Ceil(live.Cores))
	}
	for slot, value := range config {
		if strings.HasPrefix(value, "/") && pathSlot.MatchString(slot) || deviceSlot.MatchString(slot) && !strings.Contains(value, "spice") {
			guest.Devices = append(guest.Devices, slot)
		}
	}
	slices.Sort(guest.Devices)
	return guest
}
