package impact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
)

var volumeOwner = regexp.MustCompile(`(?:^|[/:])(?:vm|subvol|base)-(\d+)-[^/]*$`)

// Outlives reports whether a volume is kept when the guest that uses it is destroyed:
// a bind mount, a device that is passed through, or a volume of another VMID.
func Outlives(volume string, vmid int) bool {
	owner := volumeOwner.FindStringSubmatch(volume)
	return strings.HasPrefix(volume, "/") || owner != nil && vmid != 0 && owner[1] != fmt.Sprint(vmid)
}

// ownDisks returns what is deleted along with a guest.
func ownDisks(resource model.Resource) []model.Disk {
	spec, _ := model.SpecOf(resource)
	volumes := volumesBySlot(resource)
	var own []model.Disk
	for _, disk := range withDefaults(resource, spec.Disks) {
		if !Outlives(volumes[disk.Slot], spec.VMID) {
			own = append(own, disk)
		}
	}
	return own
}

func volumesBySlot(resource model.Resource) map[string]string {
	attributes := resource.Attributes
	volumes := map[string]string{}
	for _, disk := range attributes.Elements("disk") {
		volumes[attributes.Text(disk+".interface")] = attributes.Text(disk + ".path_in_datastore")
	}
	for i, mount := range attributes.Elements("mount_point") {
		volumes[fmt.Sprint("mp", i)] = attributes.Text(mount + ".volume")
	}
	return volumes
}

// withDefaults fills in the datastore that the files leave to the provider.
func withDefaults(resource model.Resource, disks []model.Disk) []model.Disk {
	for i, disk := range disks {
		if disk.MountPath == "" && !resource.Attributes.Has("clone") && !resource.Attributes.Has("id") {
			disks[i].Datastore = cmp.Or(disk.Datastore, tableFor(resource.Type).defaults["disk.datastore_id"])
		}
	}
	return disks
}

// detached returns the disks that an update takes off a guest.
func (a *assessor) detached() []model.Disk {
	if a.isEmpty() {
		return a.vanished()
	}
	if a.table == containerTable {
		return a.unmounted()
	}
	var lost []model.Disk
	for _, d := range a.Differences {
		if d.After != "" {
			continue
		}
		datastore := a.before.Text(d.Path + ".datastore_id")
		switch d.pattern {
		case "disk":
			lost = append(lost, model.Disk{Slot: d.Label, Datastore: datastore, SizeGB: float64(a.before.Int(d.Path + ".size"))})
		case "tpm_state":
			lost = append(lost, model.Disk{Slot: "tpmstate0", Datastore: datastore})
		}
	}
	return lost
}

// unmounted returns the mount points that a container no longer has. Their slots shift, so they go by path.
func (a *assessor) unmounted() []model.Disk {
	kept := a.after.Elements("mount_point")
	if !a.changed("mount_point") || a.after.Unknown("mount_point") || len(kept) >= len(a.before.Elements("mount_point")) {
		return nil
	}
	return slices.DeleteFunc(ownDisks(a.old), func(disk model.Disk) bool {
		return disk.Slot == "rootfs" || slices.ContainsFunc(kept, func(mount string) bool {
			return a.after.Text(mount+".path") == disk.MountPath
		})
	})
}

// vanished compares the disks of a guest whose provider has no table.
func (a *assessor) vanished() []model.Disk {
	before, _ := model.SpecOf(a.old)
	after, _ := model.SpecOf(a.next)
	if a.Sides == Pending || a.after.Unknown("disk") || a.after.Unknown("disks") {
		return nil
	}
	return slices.DeleteFunc(before.Disks, func(old model.Disk) bool {
		return slices.ContainsFunc(after.Disks, func(kept model.Disk) bool { return kept.Slot == old.Slot })
	})
}

// foreignVolume returns the volume of a changed disk if the provider takes it
// for another VM's, as it does with a linked clone's "base-9000-disk-0/vm-101-disk-0".
func (a *assessor) foreignVolume(d Difference) (volume string, foreign bool) {
	volume = a.before.Text(parent(d.oldPath) + ".path_in_datastore")
	vmid := cmp.Or(a.before.Text("id"), a.before.Text("vm_id"))
	owned := strings.HasPrefix(volume, "vm-"+vmid+"-") || strings.HasPrefix(volume, vmid+"/vm-"+vmid+"-")
	return volume, a.table == vmTable && volume != "" && vmid != "" && !owned
}
