package impact

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
)

func (a *assessor) report(severity model.Severity, code, path, message, fix string) {
	a.Findings = append(a.Findings, model.Finding{Code: code, Severity: severity, Path: path, Message: message, Fix: fix})
}

// refusals reports the updates that pass a plan, and that the provider then refuses.
func (a *assessor) refusals() {
	for _, d := range a.Differences {
		switch d.pattern {
		case "disk.size", "disk.datastore_id":
			a.refuseDiskChange(d)
		case "disk":
			if d.After == "" && slices.Contains(a.bootOrder(), d.Label) {
				a.report(model.Blocker, "boot-disk-removed", d.Path,
					d.Label+" is in the boot order, and the provider refuses to remove a boot disk",
					"Keep the disk on "+d.Label+", or change boot_order along with it.")
			}
		case "template":
			if a.before.Bool("template", false) && !a.after.Unknown("template") {
				a.report(model.Blocker, "template-to-vm", d.Path, "a template cannot be turned back into a VM",
					"Keep template = true, and clone it to get a VM.")
			}
		}
	}
	if a.running() && !a.mayRestart() {
		a.refuseWhileRunning()
	}
}

func (a *assessor) bootOrder() []string {
	if a.Sides == Planned || a.after.Has("boot_order") {
		return a.after.Texts("boot_order")
	}
	return a.before.Texts("boot_order")
}

func (a *assessor) refuseDiskChange(d Difference) {
	if a.shrinks(d) {
		a.report(model.Blocker, "disk-shrink", d.Path, d.String()+": a disk cannot shrink",
			"Ask for at least "+d.Before+", or recreate the guest to get a smaller disk.")
	} else if volume, foreign := a.foreignVolume(d); foreign && !a.after.Unknown(d.Path) {
		a.report(model.Blocker, "disk-not-owned", d.Path,
			fmt.Sprintf("%s: the provider will not resize or move %s, since it is a linked clone or another VM's volume", d, volume),
			"Make the change in Proxmox, then write the same value in the files.")
	}
}

// refuseWhileRunning covers reboot_after_update = false.
func (a *assessor) refuseWhileRunning() {
	const fix = "Set reboot_after_update = true for this apply, or stop the VM first."
	var waiting []string
	for _, d := range a.Differences {
		switch {
		case d.Effect == NeedsPowerOff:
			a.report(model.Blocker, "reboot-forbidden", d.Path,
				"changing "+d.Label+" needs the VM powered off, which reboot_after_update = false forbids", fix)
			return
		case d.Effect == NeedsRestart && d.pattern != "disk.size":
			waiting = append(waiting, d.Label)
		}
	}
	resized := slices.IndexFunc(a.Differences, func(d Difference) bool { return d.pattern == "disk.size" && a.grows(d) })
	switch {
	case len(waiting) > 0 && resized >= 0:
		a.report(model.Blocker, "reboot-forbidden", a.Differences[resized].Path,
			"a disk cannot grow along with "+strings.Join(waiting, ", ")+" while reboot_after_update = false",
			"Apply the two changes one after the other, or set reboot_after_update = true.")
	case a.has(NeedsRestart) && a.Impact != Stop:
		a.report(model.Warning, "reboot-pending", "reboot_after_update",
			"the change is written but waits for a restart, since reboot_after_update = false", "Restart the VM when it suits you.")
	}
}

// cautions reports the updates that go through, and do not do what one would expect.
func (a *assessor) cautions() {
	var firstBoot []string
	for _, d := range a.Differences {
		switch {
		case d.pattern == passwordPattern && a.Sides == Edited && d.Before != ShownUnset:
			a.report(model.Warning, "password-not-sent", d.Path,
				"once a VM has a password, the provider never sends a new one",
				"Change it inside the guest, or recreate the VM with --replace.")
		case d.FirstBootOnly:
			firstBoot = append(firstBoot, d.Label)
		case d.pattern == "disk.import_from":
			a.report(model.Note, "image-not-imported", d.Path, "an existing disk keeps its content: the new image is not imported",
				"Recreate the guest with --replace to start from the new image.")
		case (d.pattern == "network_device" || d.pattern == "network_interface") && d.After == "":
			a.report(model.Warning, "nic-removed", d.Path, d.Label+" is removed, and the guest leaves that network",
				"To keep a device that a clone inherited, declare it.")
		case Within(d.pattern, "network_device") && a.running() && a.Impact == Update && !a.hotplugs("network"):
			a.report(model.Note, "reboot-pending", d.Path, d.Label+" waits for a restart, since hotplug leaves out network",
				"Restart the VM when it suits you.")
		}
	}
	if len(firstBoot) > 0 {
		a.report(model.Note, "first-boot-only", "initialization",
			"cloud-init sets "+strings.Join(firstBoot, ", ")+" at first boot only; an existing guest may keep what it has",
			"Change it inside the guest, or recreate the VM with --replace.")
	}
}
