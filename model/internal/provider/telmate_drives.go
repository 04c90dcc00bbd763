package provider

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/lists"
)

// drive is the device in a slot, either live or declared.
type drive struct {
	// kind is disk, cdrom, cloudinit or ignore. device is the host path of a passed-through disk.
	kind, device string
	// size is in bytes, or 0 if it is not known. Path is the block that declares the drive.
	size float64
	path string
}

// bytesIn reads a size as Proxmox and the provider write it. It is 0 for any other text.
func bytesIn(text string, bare Unit) float64 {
	digits, unit := strings.TrimRight(text, "KMGT"), float64(bare)
	if suffix := text[len(digits):]; suffix != "" {
		unit = float64(int64(1) << (10 * (1 + strings.Index("KMGT", suffix[:1]))))
	}
	number, _ := strconv.ParseFloat(digits, 64)
	return number * unit
}

func sameSize(before, after string) bool {
	return bytesIn(before, GiB) > 0 && bytesIn(before, GiB) == bytesIn(after, GiB)
}

func declaredDrives(values Values) map[string]drive {
	drives := map[string]drive{}
	for _, path := range values.Elements("disk") {
		kind := cmp.Or(values.Text(path+".type"), "disk")
		// The provider records a CD-ROM as a disk when Proxmox reports no size for its image.
		if values.Text(path+".format") == "iso" {
			kind = "cdrom"
		}
		drives[values.Text(path+".slot")] = drive{
			kind: kind, device: cmp.Or(values.Text(path+".file"), values.Text(path+".disk_file")),
			size: bytesIn(values.Text(path+".size"), GiB), path: path,
		}
	}
	return drives
}

func liveDrives(config map[string]string) map[string]drive {
	drives := map[string]drive{}
	for slot, setting := range config {
		if !DriveSlot.MatchString(slot) {
			continue
		}
		properties := Properties(setting)
		switch volume := cmp.Or(properties[""], properties["file"]); {
		case strings.Contains(volume, "cloudinit"):
			drives[slot] = drive{kind: "cloudinit"}
		case properties["media"] == "cdrom":
			drives[slot] = drive{kind: "cdrom"}
		case strings.HasPrefix(volume, "/"):
			drives[slot] = drive{kind: "disk", device: volume}
		default:
			drives[slot] = drive{kind: "disk", size: bytesIn(properties["size"], Byte)}
		}
	}
	return drives
}

func pluggableBus(slot string) bool { return busOf(slot) == "scsi" || busOf(slot) == "virtio" }

// refineDrive sets the effect of a drive change.
// Attaching or detaching depends on hotplug for SCSI and VirtIO, and needs a restart on other buses.
func refineDrive(u *Update, d *Difference) {
	was, will := declaredDrives(u.Before)[d.Slot], declaredDrives(u.After)[d.Slot]
	switch {
	case d.Pattern == "disk" && !d.Added && !d.Removed:
		return
	case !DriveSlot.MatchString(d.Slot), d.Within("disk.size disk.type disk.slot") && u.After.Unknown(d.Path):
		d.Effect = NotKnown
	case will.kind == "ignore":
		d.Effect = Live
	case was.kind == "ignore", d.Shrinks:
		d.Effect = MayRestart
	case was.kind == "cdrom" && will.kind == "cdrom":
		d.Effect = Live
	}
	if d.Effect == MayRestart && !pluggableBus(d.Slot) {
		d.Effect = NeedsRestart
	}
}

// checkDrives finds the disks that an update detaches.
// On every update, the provider clears all slots that the resource does not declare.
func checkDrives(u *Update) {
	recorded, wanted := declaredDrives(u.Before), declaredDrives(u.After)
	if _, unnamed := wanted[""]; unnamed || u.After.Unknown("disk") || u.IgnoreChanges.Touches("disk") || u.IgnoreChanges.Touches("disks") {
		return
	}
	actual := recorded
	if config := u.Config(); config != nil {
		// Prefer the live drives: in an edit, the old side may declare a disk that has not been created yet.
		actual = liveDrives(config)
	}
	for _, slot := range slices.SortedFunc(maps.Keys(actual), lists.CompareNumbered) {
		is, was := actual[slot], recorded[slot]
		switch will, declared := wanted[slot]; {
		case will.kind == "ignore":
		case is.kind == "ignore":
			u.Report(Warning, "ignored-slot", was.path, slot+" is no longer ignored, so a disk that is in it now may be detached",
				"Plan with access to the cluster to find out.")
		case !declared && (was.kind == "" || was.kind == "ignore"):
			detachUndeclared(u, slot, is)
		case is.kind == "disk" && will.size > 0 && will.size < is.size:
			u.Lose(slot, "")
			u.Report(Warning, "disk-replaced", will.path+".size",
				slot+" cannot shrink: the provider detaches it, and puts an empty disk in its slot",
				"Keep its size. The old disk stays on its datastore as an unused disk.")
			replug(u, slot)
		case is.kind == "disk" && (will.kind != "disk" || will.device != is.device && !u.After.Unknown(will.path+".file")):
			u.Lose(slot, "")
		}
	}
	restartForRewrittenDisks(u)
	refuseUnpluggingBootDisk(u)
	for _, slot := range slices.SortedFunc(maps.Keys(actual), lists.CompareNumbered) {
		if _, declared := wanted[slot]; !declared && (recorded[slot].kind != "" || actual[slot].kind == "disk") {
			refuseProtectedDrive(u, recorded[slot].path, slot)
		}
	}
}

func refuseUnpluggingBootDisk(u *Update) {
	order, features := u.Before.Text("boot"), u.Before.Text("hotplug")
	if config := u.Cluster.Config; config != nil {
		order, features = config["boot"], config["hotplug"]
	}
	for slot := range strings.SplitSeq(Properties(order)["order"], ";") {
		if u.Loses(slot) && u.Running && !u.Stops && pluggableBus(slot) && hotplugs(features, "disk") {
			u.Report(Blocker, "boot-disk-removed", "", "Proxmox refuses to unplug the boot disk "+slot+", and detaches it at the next start instead",
				"Keep the disk as it is, or stop the VM first.")
		}
	}
}

func detachUndeclared(u *Update, slot string, is drive) {
	// 3.0.1-rc1 manages these two slots through iso and cloudinit_cdrom_storage.
	if is.kind != "disk" && (slot == "ide2" || slot == "ide3") && (u.After.Has("cloudinit_cdrom_storage") || u.After.Has("iso")) {
		return
	}
	if is.kind == "disk" {
		u.Lose(slot, "")
	}
	u.Report(Warning, "undeclared-disk", "", slot+" is not declared, so any update detaches it",
		"Declare it, or from 3.0.1-rc9 on, declare its slot as ignored.")
	replug(u, slot)
}

func replug(u *Update, slot string) {
	if config := u.Cluster.Config; config != nil && (!pluggableBus(slot) || !hotplugs(config["hotplug"], "disk")) {
		needRestart(u, "restart-for-disk", slot+" cannot be detached while the VM runs, so the provider restarts it", "")
	}
}

// restartForRewrittenDisks predicts a restart when a disk option changes: the provider rewrites all of the
// disk's options and drops those it does not support.
func restartForRewrittenDisks(u *Update) {
	for _, d := range u.Differences {
		if !d.Within("disk") || d.Pattern == "disk" || d.Within("disk.size disk.storage disk.format") {
			continue
		}
		options := Properties(u.Cluster.Config[d.Slot])
		dropped := slices.DeleteFunc(strings.Fields("discard iothread product queues ro ssd vendor"), func(name string) bool {
			return options[name] == "" || options[name] == "on" || options[name] == "1" && name != "queues"
		})
		if len(dropped) > 0 {
			needRestart(u, "restart-for-disk", "the provider also drops "+strings.Join(dropped, ", ")+" from "+d.Slot+", which needs a restart", "")
		}
	}
}

func warnOfPassthroughCrash(u *Update, d *Difference) {
	if (d.Added || d.Pattern == "disk.disk_file") && u.After.Text(elementOf(d.Path)+".disk_file") != "" {
		u.Report(Warning, "provider-crash", d.Path, "this release can crash when it reads back a disk block that passes a device through",
			"Upgrade the provider to 3.0.2-rc02 or later, or use the disks tree.")
	}
}

// checkPositionalDisk covers 2.9, which matches disks by index and keeps each volume unless the files set another.
func checkPositionalDisk(u *Update, d *Difference) {
	switch {
	case d.Shrinks:
		warnOfIgnoredShrink(u, d)
	case d.Pattern == "disk.volume" && (!d.WasUnset || u.Edited):
		if slot, _ := telmateDiskSlot(u.Before, elementOf(d.OldPath)); Properties(u.Cluster.Config[slot])[""] != u.After.Text(d.Path) {
			u.Lose(slot, "")
		}
	case d.Removed, d.Pattern == "disk.storage" && !d.WasUnset:
		u.Report(Warning, "not-applied", d.Path, d.Text+": this release neither detaches nor moves a disk, so every plan will show this again",
			"Make the change in Proxmox.")
	}
}
