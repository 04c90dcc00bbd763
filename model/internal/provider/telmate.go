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
	// telmate3 is the first release that reboots based on the pending changes that Proxmox reports.
	telmate3 = "3.0.1-rc1"
	// telmateReadsPending is the first release that stores them in reboot_required, and drops its own list of attributes that reboot.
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

// VersionFor returns the newest Telmate release if the version is 2.9.14 but the resource uses 3.x attributes.
// Terraform never selects a release candidate unless it is pinned, so an unpinned version is assumed to be the
// last stable release, which has a different schema.
func (t *Type) VersionFor(version string, values Values) string {
	if t.Provider != telmate || telmate.place(version) != 0 {
		return version
	}
	marks := []string{"disks", "vm_state", "power_state", "cpu.0", "network.0.id"}
	if t == telmateGuest || t == telmateVM && (slices.ContainsFunc(marks, values.Has) || DriveSlot.MatchString(values.Text("disk.0.slot"))) {
		return telmate.Newest()
	}
	return version
}

// sameTags compares tags as Proxmox stores them: lower case, deduplicated and sorted.
func sameTags(before, after string) bool {
	tags := func(list string) []string {
		split := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return strings.ContainsRune(";, "+ListSeparator, r) })
		return lists.SortedSet(split)
	}
	return slices.Equal(tags(before), tags(after))
}

// noteBlockOfDefaults explains a permanent diff: the provider writes the block to the state even if the files
// omit it, then plans to remove it.
func noteBlockOfDefaults(u *Update, d *Difference) {
	if !d.Added && !d.Removed {
		return
	}
	if d.Effect = Live; d.Removed {
		u.Report(Note, "block-of-defaults", d.Path, "removing "+d.Pattern+" changes nothing, and every plan will show it again",
			"Declare an empty "+d.Pattern+" block.")
	}
}

// stopProtected covers releases that hard-stop a protected guest before Proxmox refuses the destroy.
func stopProtected(r *Rules) { r.Power.StopsProtected = true }

// stopThroughHA predicts a stop when hastate becomes stopped or disabled, because the HA manager then shuts the guest down.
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
