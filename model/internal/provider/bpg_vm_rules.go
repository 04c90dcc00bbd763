package provider

import (
	"cmp"
	"slices"
	"strings"
)

const defaultHotplug = "network,disk,usb"

// hotplugs reports whether a value of Proxmox's hotplug option covers a feature.
func hotplugs(features, feature string) bool {
	return features == "1" || slices.Contains(strings.Split(strings.ReplaceAll(cmp.Or(features, defaultHotplug), " ", ""), ","), feature)
}

// bpgHotplugs reports whether hotplug covers a feature.
// If the files omit hotplug, Proxmox keeps its value, so the last known one is used.
func bpgHotplugs(u *Update, feature string) bool {
	return hotplugs(cmp.Or(u.After.Text("hotplug"), u.Before.Text("hotplug"), u.Cluster.Config["hotplug"]), feature)
}

func migrates(u *Update) bool { return u.Changed("node_name") && u.After.Bool("migrate", false) }

var bpgVMRefinements = slices.Concat(bpgDiskRefinements, []Rule{
	{On: "node_name", Each: func(u *Update, d *Difference) {
		if migrates(u) {
			d.Effect = Live
		}
	}},
	// These devices are tied to a node, so the provider shuts the VM down and removes them before it migrates.
	{Span: Span{From: "0.108.0"}, On: "hostpci usb numa", Each: func(u *Update, d *Difference) {
		if migrates(u) && !d.Added {
			d.Effect = NeedsPowerOff
		}
	}},
	{Span: Span{From: "0.89.1", Before: "0.92.0"}, Once: liveIfAll("cpu", moreCPUs)},
	{Span: Span{From: "0.92.0", Before: "0.94.0"}, Once: liveIfAll("cpu", func(u *Update, d *Difference) bool {
		return moreCPUs(u, d) || pluggedCPUs(u, d)
	})},
	{Span: Span{From: "0.94.0", Before: "0.95.0"}, Once: liveIfAll("cpu", pluggedCPUs)},
	{Span: Span{From: "0.95.0"}, Once: liveIfAll("cpu", func(u *Update, d *Difference) bool {
		return pluggedCPUs(u, d) && bpgHotplugs(u, "cpu")
	})},
	{Span: Span{From: "0.89.1", Before: "0.95.0"}, Once: liveIfAll("memory", func(_ *Update, d *Difference) bool { return d.Grows })},
	{Span: Span{From: "0.95.0"}, Once: liveIfAll("memory", func(u *Update, d *Difference) bool {
		return d.Grows && bpgHotplugs(u, "memory")
	})},
	{Span: Span{Before: "0.75.0"}, On: "initialization", Each: replaceWithCloudInit("user_account")},
	{Span: Span{Before: "0.76.1"}, On: "initialization", Each: replaceWithCloudInit(
		"type", "user_data_file_id", "vendor_data_file_id", "network_data_file_id", "meta_data_file_id")},
	{On: bpgPassword, Each: func(u *Update, d *Difference) {
		if u.Edited && !d.WasUnset {
			d.Effect, d.NotSent = Live, true
			u.Report(Warning, "password-not-sent", d.Path, "once a VM has a password, the provider never sends a new one",
				"Change it inside the guest, or recreate the VM with --replace.")
		}
	}},
})

func pluggedCPUs(u *Update, d *Difference) bool {
	return d.Pattern == "cpu.hotplugged" && u.Before.Has("cpu")
}

// liveIfAll marks a block's changes as Live if all of them are hot-pluggable. Otherwise the provider restarts the VM.
func liveIfAll(block string, pluggable func(*Update, *Difference) bool) func(*Update) {
	return func(u *Update) {
		if u.Any(func(d *Difference) bool { return d.Within(block) && !pluggable(u, d) }) {
			return
		}
		for _, d := range u.Differences {
			if d.Within(block) {
				d.Effect = Live
			}
		}
	}
}

var bpgVMChecks = slices.Concat(bpgDiskChecks, []Rule{
	{On: "template", Each: refuseTemplateToGuest},
	{Span: Span{Before: "0.108.0"}, On: "node_name", Each: refuseLocalDevices(false)},
	{Span: Span{From: "0.108.0"}, On: "node_name", Each: refuseLocalDevices(true)},
	{Span: Span{Before: "0.74.1"}, On: "initialization", Each: func(u *Update, d *Difference) {
		if d.Added {
			u.Refuse(d, "provider-crashes", "this provider version crashes when cloud-init is added to a VM that exists",
				"Upgrade the provider to 0.74.1 or later.")
		}
	}},
	{Span: Span{From: "0.88.0", Before: "0.99.0"}, Once: refuseCloudInitWhileRunning},
	{Span: Span{From: "0.100.0"}, Once: refuseWhileRunning},
	{Span: Span{Before: "0.100.0"}, Once: warnOfPendingRestart},
	{Span: Span{Before: "0.100.0"}, Once: warnOfPowerOffAnyway},
	{Span: Span{From: "0.89.1", Before: "0.95.0"}, Once: warnOfUnpluggedGrowth},
	{On: "network_device", Each: warnOfRemovedNIC},
	{On: "network_device", Each: func(u *Update, d *Difference) {
		if !d.Removed && d.Effect == Live && u.Running && !u.Restarts && !u.Stops && !bpgHotplugs(u, "network") {
			u.Report(Note, "reboot-pending", d.Path, d.Label+" waits for a restart, since hotplug leaves out network",
				"Restart the VM when convenient.")
		}
	}},
	{Once: bpgInstanceData.warnOfNewInstance},
})

var bpgInstanceData = instanceData{
	user:    "name initialization.user_account initialization.upgrade initialization.dns.domain",
	network: "initialization.ip_config initialization.dns network_device.mac_address",
	custom: func(values Values, document string) bool {
		path := "initialization.0." + document + "_data_file_id"
		return values.Text(path) != "" || values.Unknown(path)
	},
	// A clone inherits its template's cloud-init drive even if the files do not declare one.
	enabled: func(u *Update) bool {
		return !u.After.Bool("template", false) && (u.After.Has("initialization") || cloudInitSlot(u.Cluster.Config) != "")
	},
}

// refuseLocalDevices checks a migration of a VM with passed-through devices.
// With takesOffChanged, it skips devices that change in the same update, because later releases remove those first.
func refuseLocalDevices(takesOffChanged bool) func(*Update, *Difference) {
	return func(u *Update, move *Difference) {
		for _, device := range slices.Concat(u.Before.Elements("hostpci"), u.Before.Elements("usb")) {
			slot := cmp.Or(u.Before.Text(device+".device"), strings.ReplaceAll(device, ".", ""))
			if !migrates(u) || takesOffChanged && u.Any(func(d *Difference) bool { return d.Slot == slot }) {
				continue
			}
			raw := cmp.Or(u.Before.Text(device+".id"), u.Before.Text(device+".host"))
			switch {
			case raw != "" && raw != "spice":
				u.Refuse(move, "cannot-migrate", "Proxmox cannot migrate a VM with the passed-through device "+slot+" ("+raw+")",
					"Remove the device first and add it again on the new node, or use a resource mapping and stop the VM for the move.")
			case raw == "" && u.Running && !u.Has(NeedsPowerOff):
				u.Report(Warning, "cannot-migrate", move.Path,
					"a running VM migrates with the mapped device "+slot+" only if its mapping allows live migration", "Stop the VM for the move.")
			}
		}
	}
}

// refuseWhileRunning blocks changes that the provider rejects on a running VM with reboot_after_update = false.
func refuseWhileRunning(u *Update) {
	if !u.Running || u.MayRestart {
		return
	}
	var waiting []string
	if slices.ContainsFunc(u.Findings, func(f Finding) bool { return f.Code == aioRestarts }) {
		waiting = append(waiting, "aio")
	}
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
			"the change is written but waits for a restart, since reboot_after_update = false", "Restart the VM when convenient.")
	}
}

// cutsWithoutAgent reports whether the provider hard-stops the VM, which it does when the guest agent is disabled.
// The new agent setting applies, unless the provider has to power off before it writes the configuration.
func cutsWithoutAgent(u *Update) bool {
	options := u.After
	if u.Any(func(d *Difference) bool { return d.Effect == NeedsPowerOff && !d.Within("disk efi_disk template") }) {
		options = u.Before
	}
	return !options.Bool("agent.0.enabled", false) && !options.Unknown("agent.0.enabled")
}
