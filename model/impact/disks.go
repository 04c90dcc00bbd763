package impact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

var volumeOwner = regexp.MustCompile(`(?:^|[/:])(?:vm|subvol|base)-(\d+)-[^/]*$`)

// Outlives reports whether a volume is kept when the guest that uses it is destroyed:
// a bind mount, a device that is passed through, or a volume of another VMID.
func Outlives(volume string, vmid int) bool {
	owner := volumeOwner.FindStringSubmatch(volume)
	return strings.HasPrefix(volume, "/") || owner != nil && vmid != 0 && owner[1] != fmt.Sprint(vmid)
}

// ownDisks returns what is deleted along with a guest.
func ownDisks(resource model.Resource) (own []model.Disk) {
	spec, _ := model.SpecOf(resource)
	rules, attributes := tableFor(resource.Type, resource.ProviderVersion), resource.Attributes
	// In the files, a datastore that is left out is the provider's default, except in a clone.
	takesDefaults := !rules.descriptor.Paths.Clone.Has(attributes) && !attributes.Has("id")
	for i, declared := range rules.descriptor.DisksIn(attributes) {
		disk := spec.Disks[i]
		if takesDefaults {
			disk.Datastore = cmp.Or(disk.Datastore, rules.Defaults[attrpath.Pattern(declared.Field(declared.Datastore))])
		}
		if !Outlives(declared.Text(attributes, declared.Volume), spec.VMID) {
			own = append(own, disk)
		}
	}
	return own
}

// lost describes the disks that the rules found to be detached or replaced.
func (a *assessor) lost() (lost []model.Disk) {
	if len(a.update.Lost) == 0 {
		return nil
	}
	before, _ := model.SpecOf(a.old)
	own, known := ownDisks(a.old), slices.Concat(before.Disks, a.Cluster.Config.Spec(model.LiveGuest{}).Disks)
	for _, loss := range a.update.Lost {
		inSlot := func(disk model.Disk) bool { return disk.Slot == loss.Slot }
		switch at := slices.IndexFunc(known, inSlot); {
		case at < 0:
			lost = append(lost, model.Disk{Slot: loss.Slot, Datastore: loss.Datastore})
		// A container loses nothing with a bind mount.
		case a.descriptor.Kind == provider.VM || at >= len(before.Disks) || slices.ContainsFunc(own, inSlot):
			lost = append(lost, known[at])
		}
	}
	return lost
}

// vanished compares the disks of a guest for whose provider there are no rules.
func (a *assessor) vanished() []model.Disk {
	unknown := func(list provider.DiskList) bool {
		name, _, _ := strings.Cut(list.At, ".")
		return a.after.Unknown(name)
	}
	if a.Sides == Pending || slices.ContainsFunc(a.descriptor.Disks, unknown) {
		return nil
	}
	before, _ := model.SpecOf(a.old)
	after, _ := model.SpecOf(a.next)
	return slices.DeleteFunc(before.Disks, func(old model.Disk) bool {
		return slices.ContainsFunc(after.Disks, func(kept model.Disk) bool { return kept.Slot == old.Slot })
	})
}
