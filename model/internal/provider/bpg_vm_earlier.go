package provider

import "slices"

// bpgVMEarlier lists how older releases differ. Differences that need code are Rules with their own Span.
var bpgVMEarlier = []Revision{
	// Older releases do not have these attributes, so fixes must not suggest them.
	{Span: Span{Before: "0.109.0"}, Effects: byEffect(map[Effect]string{NotKnown: `agent.wait_for_ip.disabled`})},
	{Span: Span{Before: "0.88.0"}, Effects: byEffect(map[Effect]string{NotKnown: `agent.wait_for_ip`})},

	{Span: Span{Before: "0.101.0"}, Effects: byEffect(map[Effect]string{NeedsRestart: `efi_disk.datastore_id`})},
	{
		Span:    Span{Before: "0.100.0"},
		Effects: byEffect(map[Effect]string{Replaces: `template`}),
		Power:   &Power{Permit: "reboot_after_update", PowersOffAnyway: true, Cuts: cutsToRestartWithoutAgent, StopsProtected: true},
	},
	{Span: Span{Before: "0.97.1"}, Blocks: map[string]Block{"efi_disk": {Added: Replaces, Removed: Replaces}}},
	{
		Span:    Span{Before: "0.91.0"},
		Effects: byEffect(map[Effect]string{NeedsRestart: `tpm_state`, Replaces: `tpm_state.version`}),
		Blocks:  map[string]Block{"tpm_state": {Added: Replaces, Removed: Replaces}},
	},
	{
		Span:    Span{Before: "0.89.1"},
		Effects: byEffect(map[Effect]string{NeedsRestart: `network_device`, Replaces: `efi_disk.file_format efi_disk.pre_enrolled_keys`}),
		Blocks:  map[string]Block{"network_device": {Added: NeedsRestart, Removed: NeedsRestart, SlotPrefix: "net", Placeholder: "model"}},
		// These releases always request a clean reboot or shutdown, even without a guest agent.
		Power: &Power{Permit: "reboot_after_update", PowersOffAnyway: true, StopsProtected: true},
	},
	{Span: Span{Before: "0.89.0"}, NotComputed: []string{"cpu.units"}, Defaults: map[string]string{"cpu.units": "100"}},
	{Span: Span{Before: "0.88.0"}, NotComputed: []string{"boot_order"}},
	{Span: Span{Before: "0.85.0"}, Defaults: map[string]string{"cpu.units": "1024"}},
	{Span: Span{Before: "0.76.1"}, NotComputed: []string{
		"vga", "network_device", "initialization.type", "initialization.user_data_file_id", "initialization.vendor_data_file_id",
		"initialization.network_data_file_id", "initialization.meta_data_file_id",
	}},
	{Span: Span{Before: "0.75.0"}, Effects: byEffect(map[Effect]string{Replaces: `initialization.user_account`})},
	{Span: Span{Before: "0.73.0"}, Power: &Power{StopsProtected: true}},
	{Span: Span{Before: "0.64.0"}, Defaults: map[string]string{"cpu.architecture": "x86_64"}},
}

// cutsToRestartWithoutAgent covers releases that hard-stop a VM without an agent only to restart it. Other shutdowns are clean.
func cutsToRestartWithoutAgent(u *Update) bool {
	return !u.Stops && !u.Has(NeedsPowerOff) && cutsWithoutAgent(u)
}

// replaceWithCloudInit predicts a replacement when the initialization block is removed while one of these force-new fields is set.
func replaceWithCloudInit(fields ...string) func(*Update, *Difference) {
	return func(u *Update, d *Difference) {
		held := func(field string) bool {
			path := "initialization.0." + field
			return u.Before.Text(path) != "" || u.Before.Unknown(path) || len(u.Before.Elements(path)) > 0
		}
		if d.Removed && slices.ContainsFunc(fields, held) {
			d.Effect = Replaces
		}
	}
}

// moreCPUs reports whether a difference adds cores or sockets.
func moreCPUs(u *Update, d *Difference) bool {
	return d.Within("cpu.cores cpu.sockets") && u.Before.Has("cpu") && u.After.Int(d.Path) > max(u.Before.Int(d.OldPath), 1)
}

// warnOfUnpluggedGrowth covers releases that assume added CPU or memory is always hot-plugged.
// They skip the restart, so the change stays pending.
func warnOfUnpluggedGrowth(u *Update) {
	pending := func(d *Difference) bool {
		return d.Effect == Live && (d.Within("cpu.cores cpu.sockets") || d.Within("cpu") && !bpgHotplugs(u, "cpu") ||
			d.Within("memory.dedicated") && !bpgHotplugs(u, "memory"))
	}
	if u.Running && !u.Restarts && !u.Stops && u.Any(pending) {
		u.Report(Warning, "reboot-pending", "", "the change is written but waits for a restart, which this provider version does not do",
			"Restart the VM when convenient.")
	}
}

func warnOfPowerOffAnyway(u *Update) {
	if u.Restarts && !u.MayRestart {
		u.Report(Warning, "reboot-anyway", "reboot_after_update",
			"this provider version shuts the VM down for this change even with reboot_after_update = false",
			"Apply it when the VM can be off, or upgrade the provider to 0.100 or later.")
	}
}

// refuseCloudInitWhileRunning covers releases that resend the cloud-init drive without media=cdrom, which fails on a running VM.
func refuseCloudInitWhileRunning(u *Update) {
	at := slices.IndexFunc(u.Differences, func(d *Difference) bool { return d.Within("initialization") && !d.NotSent })
	offFirst := u.Any(func(d *Difference) bool { return d.Effect == NeedsPowerOff && d.Within("initialization tpm_state") })
	if at >= 0 && u.Running && !offFirst && u.After.Has("initialization") {
		u.Refuse(u.Differences[at], "cloud-init-while-running", "this provider version fails to change cloud-init while the VM runs",
			"Upgrade the provider to 0.99 or later, or stop the VM first.")
	}
}
