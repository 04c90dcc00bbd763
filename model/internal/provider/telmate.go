package provider

import (
	"slices"
	"strings"

	"pvefleet/model/lists"
)

var telmate = &Provider{
	Source: "telmate/proxmox", Name: "Telmate/proxmox", Login: telmateLogin,
	Releases: strings.Fields(`2.9.14
		3.0.1-rc1 3.0.1-rc2 3.0.1-rc3 3.0.1-rc4 3.0.1-rc5 3.0.1-rc6 3.0.1-rc7 3.0.1-rc8 3.0.1-rc9 3.0.1-rc10
		3.0.2-rc01 3.0.2-rc02 3.0.2-rc03 3.0.2-rc04 3.0.2-rc05 3.0.2-rc06 3.0.2-rc07 3.0.2-rc08 3.0.2-rc09`),
}

const (
	// telmate3 is the first release that lets Proxmox's pending changes decide on a reboot.
	telmate3 = "3.0.1-rc1"
	// telmateReadsPending is the first that records them in reboot_required, and keeps no long list of its own.
	telmateReadsPending = "3.0.2-rc05"

	telmateDescription = "Managed by Terraform."
)

var telmateLabels = map[string]string{
	"vmid": "VMID", "target_node": "node", "target_nodes": "nodes", "power_state": "power", "hastate": "HA state", "hagroup": "HA group",
	"nameserver": "DNS servers", "searchdomain": "DNS domain", "network.tag": "VLAN",
}

var telmateStartupDefaults = map[string]string{
	"startup_shutdown.order": "-1", "startup_shutdown.shutdown_timeout": "-1", "startup_shutdown.startup_delay": "-1",
}

// VersionFor corrects a version that cannot have run a resource. Terraform never picks a release candidate by itself,
// so a plan or root that does not name its version is treated as the last stable release, whose schema is another.
func (t *Type) VersionFor(version string, values Values) string {
	if t.Provider != telmate || version != telmate.Oldest() {
		return version
	}
	marks := []string{"disks", "vm_state", "power_state", "cpu.0", "network.0.id"}
	if t == telmateGuest || t == telmateVM && (slices.ContainsFunc(marks, values.Has) || driveSlot.MatchString(values.Text("disk.0.slot"))) {
		return telmate.Newest()
	}
	return version
}

// sameTags compares as Proxmox stores them: in lower case, once each and in order.
func sameTags(before, after string) bool {
	tags := func(list string) []string {
		split := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return strings.ContainsRune(";, "+ListSeparator, r) })
		return lists.SortedSet(split)
	}
	return slices.Equal(tags(before), tags(after))
}

// noteBlockOfDefaults handles a block that the provider records even when the files have none, and then plans to remove.
func noteBlockOfDefaults(u *Update, d *Difference) {
	if !d.Added && !d.Removed {
		return
	}
	if d.Effect = Live; d.Removed {
		u.Report(Note, "block-of-defaults", d.Path, "removing "+d.Pattern+" changes nothing, and every plan will show it again",
			"Declare an empty "+d.Pattern+" block.")
	}
}

// stopProtected is for the releases that cut the power before they learn that a destroy is refused.
func stopProtected(r *Rules) { r.Power.StopsProtected = true }

// stopThroughHA handles an HA state that makes the cluster's HA manager shut the guest down.
func stopThroughHA(u *Update, d *Difference) {
	if state := u.After.Text(d.Path); u.Running && (state == "stopped" || state == "disabled" || u.After.Unknown(d.Path)) {
		u.Stops, u.Restarts = true, false
	}
}

func warnOfNoMigration(u *Update, d *Difference) {
	if !d.WasUnset {
		u.Report(Warning, "not-migrated", d.Path, d.Text+": the provider does not move a container, so every plan will show this again",
			"Migrate it in Proxmox first.")
	}
}

func warnOfIgnoredShrink(u *Update, d *Difference) {
	if d.Shrinks {
		u.Report(Warning, "disk-shrink", d.Path, d.Text+": a disk cannot shrink, and the provider ignores the failure",
			"Use at least "+d.Before+", or recreate the guest to get a smaller disk.")
	}
}

func warnOfNoEffect(u *Update, d *Difference) {
	if !d.WasUnset || u.Edited {
		u.Report(Warning, "not-applied", d.Path, d.Text+": the provider uses this only to create a guest, so nothing changes",
			"Recreate the guest with --replace to apply it.")
	}
}
