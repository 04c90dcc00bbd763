package solve

import (
	"regexp"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
)

var (
	slotField = regexp.MustCompile(`(?i)(^|_)(interface|slot)$`)
)

// onFreeSlot moves a new disk to the guest's next free slot, if its own slot is empty or in use.
func onFreeSlot(disk edit.Value, guest model.Spec) edit.Value {
	isDisk := slices.ContainsFunc(disk.Members, func(m edit.Member) bool { return input.FactNames[model.FactDisk].MatchString(m.Key) })
	if guest.Kind != model.KindVM || !isDisk {
		return disk
	}
	taken := func(slot string) bool {
		return slices.ContainsFunc(guest.Disks, func(d model.Disk) bool { return d.Slot == slot })
	}
	for _, member := range disk.Members {
		slot := member.Value.Text
		if member.Value.Type == edit.StringType && slot == "" && slotField.MatchString(member.Key) {
			switch slot = "scsi0"; {
			case len(guest.Disks) > 0 && provider.DriveSlot.MatchString(guest.Disks[0].Slot):
				slot = guest.Disks[0].Slot
			case guest.CloneOf > 0:
				slot = "scsi1" // The first slot holds the template's disk.
			}
		}
		if provider.DriveSlot.MatchString(slot) {
			for taken(slot) && fieldtree.DeviceSlot.MatchString(slot) {
				slot = fieldtree.InNextSlot(cty.StringVal(slot)).AsString()
			}
			disk = fieldtree.WithMember(disk, member.Key, edit.String(slot))
		}
	}
	return disk
}

// withoutUniqueValues removes the volume, MAC or serial that a new device got from the device it was copied from.
func withoutUniqueValues(device edit.Value, field config.Field, entry config.Entry, guest model.Guest) edit.Value {
	claims := lookup.ClaimsOf(guest)
	for _, part := range fieldtree.Children(field) {
		text := fieldtree.ValueOf(part).Text
		owned := slices.ContainsFunc(claims, func(claim provider.Claim) bool { return text != "" && guest.Attributes.Text(claim.Path) == text })
		if owned && (part.Optional || entry.Node == entry.Resource) {
			device.Members = slices.DeleteFunc(slices.Clone(device.Members), func(m edit.Member) bool { return m.Key == part.Name })
		}
	}
	return device
}
