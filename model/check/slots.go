package check

import (
	"regexp"

	"pvefleet/model"
	"pvefleet/model/attrpath"
)

// vmSlot also accepts a bare number, for resources where the bus is a separate setting.
var vmSlot = regexp.MustCompile(`^((scsi|virtio|sata|ide)?\d{1,2})$`)

// slots reports a VM disk whose slot is missing, invalid or already used.
func (c *guestCheck) slots() {
	if c.guest.Kind != model.KindVM {
		return
	}
	const fix = "Give it a free slot, such as scsi1."
	used := map[string]bool{}
	for i, disk := range c.guest.Disks {
		path, written := c.slotPath(i)
		switch {
		case !written && i > 0 && c.missingSlot(i) != "":
			c.report(problem{"invalid-slot", model.Blocker, c.missingSlot(i), "", fix}, "a disk has no slot")
		case !written:
		case disk.Slot == "":
			c.report(problem{"invalid-slot", model.Blocker, path, "", fix}, "a disk has no slot")
		case !vmSlot.MatchString(disk.Slot):
			c.report(problem{"invalid-slot", model.Blocker, path, disk.Slot, fix}, "%q is not a disk slot", disk.Slot)
		case used[disk.Slot] && !attrpath.IsIndex(disk.Slot):
			c.report(problem{"duplicate-slot", model.Blocker, path, disk.Slot, fix}, "two disks use the slot %s", disk.Slot)
		}
		used[disk.Slot] = true
	}
}

// slotPath returns the attribute that names a disk's slot, and whether its value is known.
func (c *guestCheck) slotPath(index int) (path string, written bool) {
	for _, name := range []string{"interface", "slot"} {
		path = attrpath.Parent(c.sizePath(index)) + "." + name
		if value, set := c.guest.Attributes[path]; set {
			return path, !value.Unknown && value.Text == c.guest.Disks[index].Slot
		}
	}
	return "", false
}

// missingSlot returns the attribute that has to name a disk's slot, if it is left out.
func (c *guestCheck) missingSlot(index int) string {
	if index >= len(c.declaredDisks) {
		return ""
	}
	disk := c.declaredDisks[index]
	if path := disk.Field(disk.SlotField); disk.SlotOf == nil && !c.guest.Attributes.Has(path) {
		return path
	}
	return ""
}
