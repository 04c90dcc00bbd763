package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/lists"
)

var bpgDiskRefinements = []Rule{
	{Span: Span{From: "0.99.0"}, On: "disk.size", Each: func(u *Update, d *Difference) {
		if !bpgHotplugs(u, "disk") && !d.Shrinks {
			d.Effect = NeedsRestart
		}
	}},
	// These releases treat every disk's aio as changed.
	{Span: Span{Before: "0.66.2"}, Once: func(u *Update) { raiseDisks(u, NeedsRestart) }},
	{Span: Span{From: "0.66.2"}, Once: restartForMissingAIO},
	{Span: Span{From: "0.79.0", Before: "0.82.1"}, Once: importAgain(NeedsRestart)},
	{Span: Span{From: "0.88.0", Before: "0.89.0"}, Once: importAgain(NeedsPowerOff)},
}

var bpgDiskChecks = []Rule{
	{Span: Span{Before: "0.83.2"}, On: "disk", Each: func(u *Update, d *Difference) {
		if d.Removed {
			u.Refuse(d, "disk-removal-unsupported", "this provider version cannot remove a disk",
				"Detach it in Proxmox first, or upgrade the provider to 0.97 or later.")
		}
	}},
	{Span: Span{From: "0.83.2", Before: "0.97.0"}, On: "disk", Each: func(u *Update, d *Difference) {
		if d.Removed && !refuseBootDisk(u, d.Path, d.Slot) {
			u.Report(Warning, "disk-stays", d.Path, d.Slot+" stays attached, since this provider version never sends its removal",
				"Detach it in Proxmox, or upgrade the provider to 0.97 or later.")
		}
	}},
	{Span: Span{From: "0.97.0"}, On: "disk", Each: func(u *Update, d *Difference) {
		if d.Removed {
			detach(u, d.Path, d.Slot)
		}
	}},
	{Span: Span{From: "0.97.0"}, Once: detachUndeclaredDisks},
	{On: "disk.size", Each: refuseShrinking},
	{On: "disk.size disk.datastore_id", Each: refuseForeignVolume},
	{On: "disk.import_from", Each: func(u *Update, d *Difference) {
		if !u.Loses(d.Slot) {
			u.Report(Note, "image-not-imported", d.Path, "an existing disk keeps its content: the new image is not imported",
				"Recreate the guest with --replace to start from the new image.")
		}
	}},
	{On: "cdrom", Each: moveCDROM},
	{On: "initialization", Each: moveCloudInitDrive},
	{Span: Span{Before: "0.101.0"}, On: "efi_disk tpm_state", Each: reallocate(false)},
	{Span: Span{From: "0.101.0"}, On: "efi_disk tpm_state", Each: reallocate(true)},
}

// raiseDisks sets the effect of every disk change that is now Live or NeedsRestart.
func raiseDisks(u *Update, effect Effect) {
	for _, d := range u.Differences {
		if d.Within("disk") && (d.Effect == Live || d.Effect == NeedsRestart) {
			d.Effect = effect
		}
	}
}

// declaredSlots maps each slot to the path of its disk block.
func declaredSlots(values Values) map[string]string {
	slots := map[string]string{}
	for _, disk := range values.Elements("disk") {
		slots[values.Text(disk+".interface")] = disk
	}
	return slots
}

// holdsData reports whether a slot in the live configuration has a disk, as opposed to a CD-ROM or the cloud-init drive.
func holdsData(config map[string]string, slot string) bool {
	drive := config[slot]
	return DriveSlot.MatchString(slot) && drive != "" && Properties(drive)["media"] != "cdrom" && !strings.Contains(drive, "cloudinit")
}

const aioRestarts = "aio-restarts"

// restartForMissingAIO predicts a restart for a disk that has no aio= in Proxmox.
// The state shows the default, so the plan shows no difference.
// But when any disk changes, the provider compares with the live value, writes aio and restarts the VM.
func restartForMissingAIO(u *Update) {
	if !u.Running || !u.Changed("disk") {
		return
	}
	config, declared := u.Config(), declaredSlots(u.After)
	for _, slot := range slices.Sorted(maps.Keys(declared)) {
		path := declared[slot] + ".aio"
		wanted, actual := cmp.Or(u.After.Text(path), "io_uring"), Properties(config[slot])["aio"]
		if config[slot] == "" || actual == wanted || u.Any(func(d *Difference) bool { return d.Path == path }) {
			continue
		}
		raiseDisks(u, NeedsRestart)
		u.Report(Note, aioRestarts, path,
			slot+" does not have aio="+wanted+" in Proxmox, so any change to a disk also sets that, which needs a restart",
			"To avoid the restart, make the change in Proxmox, then write the same value in the files.")
		return
	}
}

// importAgain covers releases that resend import_from for existing disks when any disk changes, which replaces them with the image.
func importAgain(effect Effect) func(*Update) {
	return func(u *Update) {
		if !u.Changed("disk") {
			return
		}
		existing, declared := declaredSlots(u.Before), declaredSlots(u.After)
		for _, slot := range slices.Sorted(maps.Keys(declared)) {
			path := declared[slot] + ".import_from"
			if u.After.Text(path) == "" && !u.After.Unknown(path) || existing[slot] == "" && u.Config()[slot] == "" {
				continue
			}
			raiseDisks(u, effect)
			u.Lose(slot, "")
			u.Report(Warning, "image-imported-again", path,
				"with any change to a disk, this provider version imports the image again in place of "+slot,
				"Remove import_from from that disk, or upgrade the provider to 0.89 or later.")
		}
	}
}

func refuseBootDisk(u *Update, path, slot string) (refused bool) {
	order := u.Before.Texts("boot_order")
	if u.Planned || u.After.Has("boot_order") {
		order = u.After.Texts("boot_order")
	}
	if refused = slices.Contains(order, slot); refused {
		u.Report(Blocker, "boot-disk-removed", path, slot+" is in the boot order, and the provider refuses to remove a boot disk",
			"Keep or declare the disk on "+slot+", or change boot_order along with it.")
	}
	return refused
}

// refuseProtectedDrive blocks removing a drive from a protected guest.
// It reads the old protection value, because Proxmox checks that before it writes the new one.
func refuseProtectedDrive(u *Update, path, slot string) {
	if u.Before.Bool("protection", false) {
		u.Report(Blocker, "protected", path, "it is protected, so Proxmox refuses to remove "+slot,
			"To remove it, set protection = false and apply that on its own first.")
	}
}

func detach(u *Update, path, slot string) {
	u.Lose(slot, "")
	if !refuseBootDisk(u, path, slot) {
		refuseProtectedDrive(u, path, slot)
	}
}

// detachUndeclaredDisks reports a loss that the plan does not show: when any disk changes, the provider detaches all undeclared disks.
func detachUndeclaredDisks(u *Update) {
	if !u.Changed("disk") || u.After.Unknown("disk") {
		return
	}
	config, recorded, declared := u.Config(), declaredSlots(u.Before), declaredSlots(u.After)
	for _, slot := range slices.SortedFunc(maps.Keys(config), lists.CompareNumbered) {
		if !holdsData(config, slot) || recorded[slot] != "" || declared[slot] != "" {
			continue
		}
		reported := len(u.Findings)
		if detach(u, "disk", slot); len(u.Findings) == reported {
			u.Report(Warning, "undeclared-disk", "disk", slot+" is not in the files, and any change to a disk block detaches it",
				"Declare it in a disk block of its own, or make this change in Proxmox.")
		}
	}
}

// refuseForeignVolume blocks resizing or moving a volume that is not named after this VM, because the provider refuses to.
// That includes a linked clone's "base-9000-disk-0/vm-101-disk-0".
func refuseForeignVolume(u *Update, d *Difference) {
	volume := u.Before.Text(attrpath.Parent(d.OldPath) + ".path_in_datastore")
	vmid := cmp.Or(u.Before.Text("id"), u.Before.Text("vm_id"))
	owned := strings.HasPrefix(volume, "vm-"+vmid+"-") || strings.HasPrefix(volume, vmid+"/vm-"+vmid+"-")
	if volume != "" && vmid != "" && !owned && !d.Shrinks && !u.After.Unknown(d.Path) {
		u.Refuse(d, "disk-not-owned", "the provider will not resize or move "+volume+", since it is a linked clone or another VM's volume",
			"Make the change in Proxmox, then write the same value in the files.")
	}
}

// takeSlot warns when a CD-ROM or cloud-init drive is written to a slot that has a disk, because that detaches the disk.
func takeSlot(u *Update, path, drive, slot string) {
	if u.Loses(slot) || declaredSlots(u.Before)[slot] == "" && !holdsData(u.Config(), slot) {
		return
	}
	u.Lose(slot, "")
	u.Report(Warning, "slot-taken", path, drive+" goes to "+slot+", which detaches the disk that is there", "Give it a free slot.")
}

// moveCDROM checks the slot that a CD-ROM moves to. If the block is removed, the provider writes a default drive to ide3.
func moveCDROM(u *Update, d *Difference) {
	const path, usual = "cdrom.0.interface", "ide3"
	from, to := cmp.Or(u.Before.Text(path), usual), cmp.Or(u.After.Text(path), usual)
	switch {
	case u.After.Unknown(path):
		d.Effect = NotKnown
	case u.Before.Has("cdrom") && from != to:
		takeSlot(u, path, "the CD-ROM", to)
		refuseProtectedDrive(u, path, from)
	case !u.Before.Has("cdrom") || declaredSlots(u.Before)[to] != "":
		takeSlot(u, path, "the CD-ROM", to)
	}
}

func moveCloudInitDrive(u *Update, d *Difference) {
	const path = "initialization.0.interface"
	if d.Effect != NeedsPowerOff {
		return
	}
	slot := u.After.Text(path)
	if d.Added && slot == "" && cloudInitSlot(u.Config()) == "" {
		slot = "ide2"
	}
	if slot != "" && (d.Added || d.Path == path) {
		takeSlot(u, path, "the cloud-init drive", slot)
	}
	if !d.Added {
		refuseProtectedDrive(u, d.Path, "the cloud-init drive")
	}
}

func cloudInitSlot(config map[string]string) string {
	for slot, drive := range config {
		if DriveSlot.MatchString(slot) && strings.Contains(drive, "cloudinit") {
			return slot
		}
	}
	return ""
}

// reallocate checks changes to the EFI disk and the TPM state. The provider applies them by allocating a new, empty volume.
func reallocate(movesDatastore bool) func(*Update, *Difference) {
	return func(u *Update, d *Difference) {
		block, _, _ := strings.Cut(d.Pattern, ".")
		slot, content := "efidisk0", "its boot entries and Secure Boot keys"
		if block == "tpm_state" {
			slot, content = "tpmstate0", "the keys in it"
		}
		datastore := u.Before.Text(block + ".0.datastore_id")
		switch {
		case d.Removed && block == "tpm_state":
			u.Lose(slot, datastore)
			refuseProtectedDrive(u, d.Path, slot)
		case d.Removed, u.Loses(slot), movesDatastore && !d.Added && u.Changed(block+".datastore_id"):
		// A clone may have inherited a volume that is not in the state. Adding the block replaces it.
		case !d.Added || u.Before.Has("clone") && u.Config()[slot] != "":
			inherited, _, _ := strings.Cut(u.Cluster.Config[slot], ":")
			u.Lose(slot, cmp.Or(datastore, inherited))
			u.Report(Warning, "volume-replaced", d.Path, slot+" is replaced with an empty one, so the guest loses "+content,
				"Make sure that the guest can boot without them, and have the recovery key of any encrypted disk at hand.")
		}
	}
}
