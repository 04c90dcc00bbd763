package provider

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model/attrpath"
)

const defaultHotplug = "network,disk,usb"

// hotplugs reports whether a value of Proxmox's hotplug option covers a feature.
func hotplugs(features, feature string) bool {
	return features == "1" || slices.Contains(strings.Split(strings.ReplaceAll(cmp.Or(features, defaultHotplug), " ", ""), ","), feature)
}

func bpgHotplugs(u *Update, feature string) bool { return hotplugs(u.After.Text("hotplug"), feature) }

func migrates(u *Update) bool { return u.Changed("node_name") && u.After.Bool("migrate", false) }

var bpgVMRefinements = []Rule{
	{On: "node_name", Each: func(u *Update, d *Difference) {
		if migrates(u) {
			d.Effect = Live
		}
	}},
	// These devices belong to a node, and are taken off the VM, powered down, before it migrates.
	{On: "hostpci usb numa", Each: func(u *Update, d *Difference) {
		if migrates(u) && !d.Added {
			d.Effect = NeedsPowerOff
		}
	}},
	{On: "cpu", Each: liveIfHotplugged("cpu", func(d *Difference) bool { return d.Pattern == "cpu.hotplugged" })},
	{On: "memory", Each: liveIfHotplugged("memory", func(d *Difference) bool { return d.Grows })},
	{On: "disk.size", Each: func(u *Update, d *Difference) {
		if !bpgHotplugs(u, "disk") && !d.Shrinks {
			d.Effect = NeedsRestart
		}
	}},
	{On: bpgPassword, Each: func(u *Update, d *Difference) {
		if u.Edited && !d.WasUnset {
			d.Effect = Live
			u.Report(Warning, "password-not-sent", d.Path, "once a VM has a password, the provider never sends a new one",
				"Change it inside the guest, or recreate the VM with --replace.")
		}
	}},
}

// liveIfHotplugged spares the restart when hotplug covers a block, and every change in it is of the kind that can be plugged.
func liveIfHotplugged(block string, pluggable func(*Difference) bool) func(*Update, *Difference) {
	return func(u *Update, d *Difference) {
		if bpgHotplugs(u, block) && !u.Any(func(other *Difference) bool { return other.Within(block) && !pluggable(other) }) {
			d.Effect = Live
		}
	}
}

var bpgVMChecks = []Rule{
	{On: "disk", Each: detachRemovedDisk},
	{On: "tpm_state", Each: func(u *Update, d *Difference) {
		if d.Removed {
			u.Lose("tpmstate0", u.Before.Text(d.Path+".datastore_id"))
		}
	}},
	{On: "disk.size", Each: refuseShrinking},
	{On: "disk.size disk.datastore_id", Each: refuseForeignVolume},
	{On: "template", Each: refuseTemplateToGuest},
	{Once: refuseWhileRunning},
	{On: "disk.import_from", Each: func(u *Update, d *Difference) {
		u.Report(Note, "image-not-imported", d.Path, "an existing disk keeps its content: the new image is not imported",
			"Recreate the guest with --replace to start from the new image.")
	}},
	{On: "network_device", Each: warnOfRemovedNIC},
	{On: "network_device", Each: func(u *Update, d *Difference) {
		if !d.Removed && u.Running && !u.Restarts && !u.Stops && !bpgHotplugs(u, "network") {
			u.Report(Note, "reboot-pending", d.Path, d.Label+" waits for a restart, since hotplug leaves out network",
				"Restart the VM when it suits you.")
		}
	}},
	{Once: func(u *Update) {
		var labels []string
		for _, d := range u.Differences {
			if d.Within("initialization.user_account initialization.upgrade") && d.Effect != Live {
				labels = append(labels, d.Label)
			}
		}
		if len(labels) > 0 {
			u.Report(Note, "first-boot-only", "initialization",
				"cloud-init sets "+strings.Join(labels, ", ")+" at first boot only; an existing guest may keep what it has",
				"Change it inside the guest, or recreate the VM with --replace.")
		}
	}},
}

func detachRemovedDisk(u *Update, d *Difference) {
	if !d.Removed {
		return
	}
	u.Lose(d.Slot, "")
	order := u.Before.Texts("boot_order")
	if u.Planned || u.After.Has("boot_order") {
		order = u.After.Texts("boot_order")
	}
	if slices.Contains(order, d.Slot) {
		u.Report(Blocker, "boot-disk-removed", d.Path, d.Label+" is in the boot order, and the provider refuses to remove a boot disk",
			"Keep the disk on "+d.Label+", or change boot_order along with it.")
	}
}

// refuseForeignVolume covers what the provider takes for another VM's, as it does a linked clone's "base-9000-disk-0/vm-101-disk-0".
func refuseForeignVolume(u *Update, d *Difference) {
	volume := u.Before.Text(attrpath.Parent(d.OldPath) + ".path_in_datastore")
	vmid := cmp.Or(u.Before.Text("id"), u.Before.Text("vm_id"))
	owned := strings.HasPrefix(volume, "vm-"+vmid+"-") || strings.HasPrefix(volume, vmid+"/vm-"+vmid+"-")
	if volume != "" && vmid != "" && !owned && !d.Shrinks && !u.After.Unknown(d.Path) {
		u.Refuse(d, "disk-not-owned", "the provider will not resize or move "+volume+", since it is a linked clone or another VM's volume",
			"Make the change in Proxmox, then write the same value in the files.")
	}
}

// refuseWhileRunning covers reboot_after_update = false.
func refuseWhileRunning(u *Update) {
	if !u.Running || u.MayRestart {
		return
	}
	var waiting []string
	for _, d := range u.Differences {
		switch {
		case d.Effect == NeedsPowerOff:
			u.Report(Blocker, "reboot-forbidden", d.Path,
				"changing "+d.Label+" needs the VM powered off, which reboot_after_update = false forbids",
				"Set reboot_after_update = true for this apply, or stop the VM first.")
			return
		case d.Effect == NeedsRestart && d.Pattern != "disk.size":
			waiting = append(waiting, d.Label)
		}
	}
	resized := slices.IndexFunc(u.Differences, func(d *Difference) bool { return d.Pattern == "disk.size" && d.Grows })
	if len(waiting) > 0 && resized >= 0 {
		u.Report(Blocker, "reboot-forbidden", u.Differences[resized].Path,
			"a disk cannot grow along with "+strings.Join(waiting, ", ")+" while reboot_after_update = false",
			"Apply the two changes one after the other, or set reboot_after_update = true.")
		return
	}
	warnOfPendingRestart(u)
}

func warnOfPendingRestart(u *Update) {
	if u.Running && !u.MayRestart && !u.Restarts && !u.Stops && u.Has(NeedsRestart) {
		u.Report(Warning, "reboot-pending", "reboot_after_update",
			"the change is written but waits for a restart, since reboot_after_update = false", "Restart the VM when it suits you.")
	}
}

// cutsWithoutAgent goes by the agent option. The provider writes the new one first, except where it must power off before it can write.
func cutsWithoutAgent(u *Update) bool {
	options := u.After
	if u.Any(func(d *Difference) bool { return d.Effect == NeedsPowerOff && !d.Within("disk efi_disk template") }) {
		options = u.Before
	}
	return !options.Bool("agent.0.enabled", false) && !options.Unknown("agent.0.enabled")
}
