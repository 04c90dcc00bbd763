package editing

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
)

var deviceSlot = regexp.MustCompile(`^(scsi|virtio|sata|ide|mp|net|eth)(\d{1,3})$`)

// successor returns a copy of a disk or a NIC for the next slot: scsi2 after scsi1.
func successor(value cty.Value) cty.Value {
	if !hasValue(value) {
		return value
	}
	next, _ := cty.Transform(value, func(_ cty.Path, part cty.Value) (cty.Value, error) {
		if hasValue(part) && part.Type() == cty.String {
			if match := deviceSlot.FindStringSubmatch(part.AsString()); match != nil {
				number, _ := strconv.Atoi(match[2])
				part = cty.StringVal(match[1] + strconv.Itoa(number+1))
			}
		}
		return part, nil
	})
	return next
}

var (
	slotField = regexp.MustCompile(`(?i)(^|_)(interface|slot)$`)
	diskBus   = regexp.MustCompile(`^(scsi|virtio|sata|ide)\d+$`)
)

// onFreeSlot gives a new disk the next slot that the guest does not use, if its own is empty or taken.
func onFreeSlot(disk edit.Value, guest model.Spec) edit.Value {
	isDisk := slices.ContainsFunc(disk.Members, func(m edit.Member) bool { return factNames[model.FactDisk].MatchString(m.Key) })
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
			case len(guest.Disks) > 0 && diskBus.MatchString(guest.Disks[0].Slot):
				slot = guest.Disks[0].Slot
			case guest.CloneOf > 0:
				slot = "scsi1" // The first slot holds the template's disk.
			}
		}
		if diskBus.MatchString(slot) {
			for taken(slot) && deviceSlot.MatchString(slot) {
				slot = successor(cty.StringVal(slot)).AsString()
			}
			disk = withMember(disk, member.Key, edit.String(slot))
		}
	}
	return disk
}

// withoutPossessions leaves the volume, MAC or serial of the device that a new one is modelled on out of the new one.
func withoutPossessions(device edit.Value, field config.Field, entry config.Entry, guest model.Guest) edit.Value {
	claims := claimsOf(guest)
	for _, part := range children(field) {
		text := valueOf(part).Text
		owned := slices.ContainsFunc(claims, func(claim provider.Claim) bool { return text != "" && guest.Attributes.Text(claim.Path) == text })
		if owned && (part.Optional || entry.Node == entry.Resource) {
			device.Members = slices.DeleteFunc(slices.Clone(device.Members), func(m edit.Member) bool { return m.Key == part.Name })
		}
	}
	return device
}
