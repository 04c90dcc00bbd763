package provider

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// From 3.0, the provider writes a VM's whole configuration, and reboots if Proxmox then reports any pending change.
// What stays pending is decided by vmconfig_hotplug_pending in qemu-server.

var since3 = Span{From: telmate3}

// HeedsPending reports whether changes that are pending in Proxmox can make any update restart a guest.
func (t *Type) HeedsPending() bool { return t == telmateVM || t == telmateGuest }

var telmateVMRefinements = []Rule{
	{Span: since3, On: "disk", Each: refineDrive},
	{Span: Span{From: telmateReadsPending}, On: "hotplug", Each: func(u *Update, d *Difference) {
		if both := u.Before.Text(d.Path) + u.After.Text(d.Path); strings.Contains(both, "cpu") || strings.Contains(both, "memory") {
			d.Effect = NeedsRestart
		}
		restartIfUnknown(u, d)
	}},
	{Span: Span{From: telmateReadsPending}, On: "balloon", Each: func(u *Update, d *Difference) {
		if u.Before.Int(d.Path) == 0 || u.After.Int(d.Path) == 0 {
			d.Effect = NeedsRestart
		}
	}},
	{Span: Span{From: "3.0.2-rc02"}, On: "cpu startup_shutdown", Each: noteBlockOfDefaults},
	{On: "ciupgrade", Each: func(u *Update, d *Difference) {
		if !u.After.Bool(d.Path, false) && !u.After.Unknown(d.Path) {
			d.Effect = Live
		}
	}},
	{Span: Span{Before: telmate3}, Once: restartUnlessDeclaredHotplug(map[string]string{"disk": "disk.type", "cpu": "cpu.cores cpu.sockets"})},
	{Span: Span{Before: "3.0.2-rc02"}, Once: restartUnlessDeclaredHotplug(map[string]string{"cpu": "cpu.vcores vcpus"})},
	{Span: Span{Before: telmateReadsPending}, Once: restartUnlessDeclaredHotplug(map[string]string{
		"memory": "memory", "network": "network.model network.macaddr network.queues",
	})},
	{Span: Span{From: telmate3, Before: telmateReadsPending}, Once: settleHotplug(func(*Update) bool { return false })},
	{Span: Span{From: telmateReadsPending}, Once: settleHotplug(planHasPending)},
}

var telmateVMChecks = []Rule{
	{Span: since3, Once: checkDrives},
	{Span: Span{Before: telmate3}, On: "disk", Each: checkPositionalDisk},
	{Span: since3, On: "network", Each: warnOfRemovedNIC},
	{Span: Span{From: telmate3, Before: "3.0.1-rc4"}, Once: restartForUnsetOptions("bios kvm numa scsihw sockets")},
	{Span: Span{From: "3.0.1-rc4"}, Once: restartForUnsetOptions("agent balloon bios cores cpu kvm memory numa scsihw sockets")},
	{Span: Span{From: telmate3, Before: telmateReadsPending}, Once: restartForEarlierChanges(func(*Update) bool { return false })},
	{Span: Span{From: telmateReadsPending}, Once: restartForEarlierChanges(planHasPending)},
	{Span: Span{Before: telmateReadsPending}, Once: warnWithoutReboot(false)},
	{Span: Span{From: telmateReadsPending, Before: "3.0.2-rc08"}, Once: warnWithoutReboot(true)},
	{Span: Span{From: "3.0.2-rc08", Before: "3.0.2-rc09"}, Once: restartDespiteTheFlag},
	{Span: Span{From: "3.0.2-rc09"}, Once: warnWithoutReboot(true)},
	{Span: Span{From: "3.0.1-rc5", Before: "3.0.2-rc02"}, On: "disk", Each: warnOfPassthroughCrash},
	{On: "hastate", Each: stopThroughHA},
	{On: "target_node", Each: refuseMigrationWithDevices},
	{Once: telmateInstanceData.warnOfNewInstance},
}

var telmateInstanceData = instanceData{
	user:    "name ciuser cipassword sshkeys ciupgrade searchdomain",
	network: "nameserver searchdomain network.macaddr " + strings.Join(slices.Collect(maps.Keys(telmateAddresses)), " "),
	custom: func(values Values, document string) bool {
		return Properties(values.Text("cicustom"))[document] != "" || values.Unknown("cicustom")
	},
	// Before 3.0.1-rc2 the drive is not declared, and a clone has its template's.
	enabled: func(u *Update) bool {
		declared := slices.ContainsFunc(u.After.Elements("disk"), func(disk string) bool { return u.After.Text(disk+".type") == "cloudinit" })
		return declared || cloudInitSlot(u.Cluster.Config) != "" || u.After.Text("ipconfig0") != "" || u.After.Text("ciuser") != ""
	},
}

func restartIfUnknown(u *Update, d *Difference) {
	if u.After.Unknown(d.Path) {
		d.Effect = NeedsRestart
	}
}

// elementOf returns the block that a path is in: "disk.1" for "disk.1.size".
func elementOf(path string) string {
	steps := strings.SplitN(path, ".", 3)
	return strings.Join(steps[:min(len(steps), 2)], ".")
}

// restartUnlessDeclaredHotplug mirrors the provider's own check: it restarts unless the new hotplug value includes the feature.
// settings maps each feature to its attributes. Adding or removing a block named after the feature counts too.
func restartUnlessDeclaredHotplug(settings map[string]string) func(*Update) {
	return func(u *Update) {
		declared := cmp.Or(u.After.Text("hotplug"), defaultHotplug)
		for feature, patterns := range settings {
			for _, d := range u.Differences {
				if (d.Within(patterns) || d.Pattern == feature && (d.Added || d.Removed)) && !strings.Contains(declared, feature) {
					d.Effect = NeedsRestart
				}
			}
		}
	}
}

// planHasPending reports whether the plan includes reboot_required, which shows whether changes are pending in Proxmox.
func planHasPending(u *Update) bool { return u.Planned && u.Before.Text("reboot_required") != "" }

// hotplugFeatures maps each attribute to the hotplug feature required to change it on a running VM.
var hotplugFeatures = map[string]string{
	"memory": "memory", "cpu": "cpu", "vcpus": "cpu", "tablet": "usb", "usb": "usb", "network": "network", "disk": "disk",
}

// settleHotplug resolves each change that depends on hotplug. Without cluster data, a hot-pluggable change may still restart.
func settleHotplug(recorded func(*Update) bool) func(*Update) {
	return func(u *Update) {
		if !u.Has(MayRestart) {
			return
		}
		features, system, sure := u.Before.Text("hotplug"), u.Before.Text("qemu_os"), recorded(u)
		if config := u.Cluster.Config; config != nil {
			features, system, sure = config["hotplug"], config["ostype"], sure || u.Cluster.Pending != nil
		}
		for _, d := range u.Differences {
			name, _, _ := strings.Cut(d.Pattern, ".")
			switch {
			case d.Effect != MayRestart:
			case !hotplugs(strings.Replace(features, "1", defaultHotplug, 1), hotplugFeatures[name]),
				name == "usb" && sure && !slices.Contains([]string{"l26", "win8", "win10", "win11"}, system):
				d.Effect = NeedsRestart
			case sure:
				d.Effect = Live
			}
		}
	}
}

// needRestart records a restart whose cause is not one of the plan's differences.
func needRestart(u *Update, code, reason, fix string) {
	if !u.Running || u.Stops || u.Has(NeedsRestart) {
		return
	}
	u.Waits = true
	if u.MayRestart && !u.Restarts {
		u.Report(Warning, code, "", reason, fix)
	}
	u.Restarts = u.Restarts || u.MayRestart
}

// restartForUnsetOptions predicts a restart when options that every update writes are not yet set in Proxmox.
// Proxmox treats writing the default as a change.
func restartForUnsetOptions(options string) func(*Update) {
	return func(u *Update) {
		if !u.Running || u.Config() == nil {
			return
		}
		config := u.Config()
		written := slices.DeleteFunc(strings.Fields(options), func(option string) bool {
			return config[option] != "" || option == "balloon" && u.After.Int("balloon") > 0
		})
		// The provider never refreshes vga, so the plan does not show this difference.
		display := Properties(config["vga"])
		if u.After.Has("vga") && cmp.Or(display[""], display["type"]) != cmp.Or(u.After.Text("vga.0.type"), "std") && !u.Changed("vga") {
			written = append(written, "vga")
		}
		if len(written) > 0 {
			needRestart(u, "restart-for-unset", "any update writes "+strings.Join(written, ", ")+
				", which the VM does not have in Proxmox, and that needs a restart", "This happens once. Apply it when a restart is convenient.")
		}
	}
}

func restartForEarlierChanges(recorded func(*Update) bool) func(*Update) {
	const fix = "Revert them in Proxmox, or apply this when a restart is convenient."
	return func(u *Update) {
		if !u.Running || u.Stops {
			return
		}
		switch pending := u.Cluster.Pending; {
		case len(pending) > 0:
			needRestart(u, "restart-for-pending", "earlier changes to "+strings.Join(slices.Sorted(maps.Keys(pending)), ", ")+
				" are pending in Proxmox, so any update restarts it", fix)
		case pending != nil:
		case recorded(u):
			if u.Before.Bool("reboot_required", false) {
				needRestart(u, "restart-for-pending", "earlier changes are pending in Proxmox, so any update restarts it", fix)
			}
		case u.MayRestart && !u.Restarts && u.Pending() == nil && !u.Unsure:
			severity := Note
			if u.Planned {
				severity = Warning
			}
			u.Report(severity, "may-restart", "", "it may restart: the provider reboots it if earlier changes are pending in Proxmox",
				"Plan with access to the cluster to find out.")
		}
	}
}

func waitsForRestart(u *Update) bool {
	return u.Running && !u.Stops && (u.Waits || u.Has(NeedsRestart) || u.Has(NeedsPowerOff))
}

// warnWithoutReboot warns about a change that needs a restart with automatic_reboot = false.
// Newer releases fail the apply, unless automatic_reboot_severity is "warning".
func warnWithoutReboot(fails bool) func(*Update) {
	return func(u *Update) {
		switch {
		case u.MayRestart || !waitsForRestart(u):
		case fails && u.After.Text("automatic_reboot_severity") != "warning":
			u.Report(Warning, "reboot-forbidden", "automatic_reboot",
				"the change needs a restart, so its apply ends in an error, since automatic_reboot = false",
				"Set automatic_reboot = true for this apply, or stop the guest first.")
		default:
			u.Report(Warning, "reboot-pending", "automatic_reboot",
				"the change is written but waits for a restart, since automatic_reboot = false", "Restart the VM when convenient.")
		}
	}
}

// restartDespiteTheFlag covers a bug in 3.0.2-rc08: it reboots with automatic_reboot = false, and fails instead of rebooting with true.
func restartDespiteTheFlag(u *Update) {
	const fix = "Upgrade the provider to 3.0.2-rc09 or later."
	switch {
	case !u.MayRestart && (waitsForRestart(u) || u.Running && !u.Stops && u.Has(MayRestart)):
		u.Restarts = true
		u.Report(Warning, "reboot-not-prevented", "automatic_reboot", "this release restarts the VM despite automatic_reboot = false", fix)
	case waitsForRestart(u) && !u.Changed(telmateCloudInit):
		u.Report(Warning, "reboot-fails", "automatic_reboot",
			"this release writes a change that needs a restart, and then ends in an error instead of restarting", fix)
	}
}

// refuseMigrationWithDevices blocks migrating a VM with passed-through devices.
// It checks the old values, because the provider migrates before it writes any change.
func refuseMigrationWithDevices(u *Update, d *Difference) {
	if d.WasUnset || u.After.Text(d.Path) == "" {
		return
	}
	for list, fields := range map[string]string{"hostpci": "host", "pci": "raw_id", "usb": "host device_id port_id"} {
		for _, device := range u.Before.Elements(list) {
			isLocal := func(field string) bool {
				return !slices.Contains([]string{"", "spice"}, u.Before.Text(device+"."+field))
			}
			if slices.ContainsFunc(strings.Fields(fields), isLocal) {
				u.Refuse(d, "cannot-migrate", "Proxmox cannot migrate a VM with a passed-through device",
					"Remove the device in an apply of its own, and add it again on the new node.")
				return
			}
		}
	}
}
