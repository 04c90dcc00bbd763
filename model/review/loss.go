package review

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// LossKind says what is lost.
type LossKind int

// The kinds of loss, each with the fields of Loss that it sets.
const (
	// LostDisk is a disk or mount point of the changed guest: Disk.
	LostDisk LossKind = iota + 1
	// LostUnknownDisks represents the disks of a guest that declares none.
	LostUnknownDisks
	// LostSnapshot, LostBackupJob and LostReplication set Name.
	LostSnapshot
	LostBackupJob
	LostReplication
	LostHA
	// LostStore is a pool, a backup or the like, with all that it holds: Noun, Name.
	LostStore
	// LostGuestDisk is a disk that a guest loses by a change to another resource: Disk, and Name for the guest.
	LostGuestDisk
	// LostTemplateDisks represents the disks that a clone took from a template that cannot be seen: Name.
	LostTemplateDisks
)

// Loss is one thing that a change deletes or detaches. Equal losses compare equal.
type Loss struct {
	Kind       LossKind
	Disk       model.Disk
	Noun, Name string
}

// Harm is the effect of a non-guest resource's change on guests or data.
type Harm = provider.SideEffect

// The harms, as written in the JSON output.
const (
	Deletes  = provider.Deletes
	Stops    = provider.Stops
	CutsOff  = provider.CutsOff
	Restarts = provider.RestartsGuests
)

// Affected is a guest that is affected by a change to another resource.
type Affected struct {
	Name string `json:"name"`
	VMID int    `json:"vmid"`
}

func lostDisks(disks []model.Disk) (losses []Loss) {
	for _, disk := range disks {
		losses = append(losses, Loss{Kind: LostDisk, Disk: disk})
	}
	return losses
}

// loseUndeclared adds the disks that a deleted guest has in Proxmox, and that its resource does not name.
func (c *Change) loseUndeclared(config model.GuestConfig) {
	c.addLostDisks(slices.DeleteFunc(config.Spec(model.LiveGuest{}).Disks, func(disk model.Disk) bool {
		volume, _, _ := strings.Cut(config[disk.Slot], ",")
		return impact.Outlives(volume, c.Before.VMID)
	}))
}

// loseInherited adds the template's disks for a clone whose configuration was not read. template is nil unless the root manages it.
func (c *Change) loseInherited(old model.Resource, template *model.Spec) {
	paths := provider.For(old.Type).Paths
	name := cmp.Or(paths.CloneName.Text(old.Attributes), paths.CloneOf.Text(old.Attributes))
	switch isClone := name != "" && name != "0" || paths.Clone.Has(old.Attributes); {
	case !isClone:
	case template != nil && len(template.Disks) > 0:
		var slots []model.Disk
		for _, disk := range template.Disks {
			// A full clone may have put its copy on another datastore.
			slots = append(slots, model.Disk{Slot: disk.Slot, SizeGB: disk.SizeGB, MountPath: disk.MountPath})
		}
		c.addLostDisks(slots)
	case len(c.Before.Disks) > 0 && !declaresBootDisk(c.Before.Disks, old.Attributes.Texts(string(paths.BootOrder))):
		c.Lost = append(c.Lost, Loss{Kind: LostTemplateDisks, Name: name})
	}
}

// declaresBootDisk assumes that the boot disk is in the first slot of a bus, unless the boot order is known.
func declaresBootDisk(disks []model.Disk, bootOrder []string) bool {
	if len(bootOrder) == 0 {
		bootOrder = []string{"rootfs", "scsi0", "virtio0", "sata0", "ide0"}
	}
	return slices.ContainsFunc(bootOrder, func(slot string) bool { return hasSlot(disks, slot) })
}

func (c *Change) addLostDisks(disks []model.Disk) {
	disks = slices.DeleteFunc(disks, func(disk model.Disk) bool { return hasSlot(c.Before.Disks, disk.Slot) })
	if len(disks) > 0 {
		c.Lost = slices.DeleteFunc(c.Lost, func(loss Loss) bool { return loss.Kind == LostUnknownDisks })
	}
	c.Lost = append(c.Lost, lostDisks(disks)...)
}
