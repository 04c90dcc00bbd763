package provider

import (
	"slices"
	"strings"

	"pvefleet/model/attrpath"
)

// Update is the input and output of the rules: a change to one resource, and the findings so far.
type Update struct {
	Before, After Values
	// Planned is set when the two sides come from a plan, and Edited when both come from the files.
	// With neither, the state is compared with the files.
	Planned, Edited bool
	Differences     []*Difference
	// Running is set when the guest runs before the update, and MayRestart when the provider is allowed to restart it.
	Running, MayRestart bool
	// Restarts and Stops are the predicted downtime. They are set before the checks run, and a check may override them.
	Restarts, Stops bool
	// Waits is set by a check that finds a restart is needed for a reason other than the differences.
	Waits   bool
	Cluster Cluster
	// IgnoreChanges is empty for a plan, because Terraform has already applied ignore_changes.
	IgnoreChanges attrpath.Ignored

	Findings []Finding
	Lost     []Loss
	// Unsure is set when a rule needed cluster data that could not be read.
	Unsure bool
}

// Cluster is the guest's data from Proxmox. Rules read it through Config and Pending.
type Cluster struct {
	// Config contains the guest's options, and Pending those that wait for a restart. Each is nil unless it was read.
	Config, Pending map[string]string
	// Failed is set when the cluster was queried, and did not respond.
	Failed bool
}

// Difference is one changed setting, or one block that is added or removed.
type Difference struct {
	// Path is the attribute on the new side, OldPath on the old side, and Pattern is Path without its indexes.
	Path, OldPath, Pattern string
	// Slot names the device, if the setting belongs to one.
	Slot string
	// Label, Before and Text are for display: the setting's name, its old value, and the whole difference.
	Label, Before, Text string
	// Added and Removed are for a block, and WasUnset for a setting.
	Added, Removed, WasUnset bool
	// Grows and Shrinks are for a size whose two sides are known.
	Grows, Shrinks bool
	Effect         Effect
	// A rule sets NotSent if the provider never sends the change, and RerunsCloudInit if it changes the cloud-init instance ID.
	NotSent, RerunsCloudInit bool
}

// Severity has the same values as model.Severity.
type Severity string

// The severities.
const (
	Blocker Severity = "blocker"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding becomes a model.Finding.
type Finding struct {
	Severity                       Severity
	Code, Path, Message, Gist, Fix string
}

// Loss is a disk that an update detaches or replaces. Datastore is only needed if the guest's disk list does not include it.
type Loss struct{ Slot, Datastore string }

// Config returns the guest's live options, or nil.
// Call it only if the result depends on them: if they could not be read, the call marks the update as unknown.
func (u *Update) Config() map[string]string { return u.read(u.Cluster.Config) }

// Pending returns the options that are waiting for a restart, or nil. Like Config, it marks the update as unknown if the read failed.
func (u *Update) Pending() map[string]string { return u.read(u.Cluster.Pending) }

func (u *Update) read(options map[string]string) map[string]string {
	u.Unsure = u.Unsure || options == nil && u.Cluster.Failed
	return options
}

// Report adds a finding.
func (u *Update) Report(severity Severity, code, path, message, fix string) {
	u.Findings = append(u.Findings, Finding{Severity: severity, Code: code, Path: path, Message: message, Fix: fix})
}

// Refuse adds a blocker whose message starts with the difference's text.
func (u *Update) Refuse(d *Difference, code, reason, fix string) {
	u.Findings = append(u.Findings, Finding{
		Severity: Blocker, Code: code, Path: d.Path, Message: d.Text + ": " + reason, Gist: reason, Fix: fix,
	})
}

// Lose records that the guest loses the disk in a slot.
func (u *Update) Lose(slot, datastore string) {
	if !u.Loses(slot) {
		u.Lost = append(u.Lost, Loss{Slot: slot, Datastore: datastore})
	}
}

// Loses reports whether the disk in a slot is already known to be lost.
func (u *Update) Loses(slot string) bool {
	return slices.ContainsFunc(u.Lost, func(lost Loss) bool { return lost.Slot == slot })
}

// Doubt marks the effect of the whole update as unknown.
func (u *Update) Doubt() {
	for _, d := range u.Differences {
		d.Effect = NotKnown
	}
}

// Within reports whether the difference is at or below one of some patterns, separated by white space.
func (d *Difference) Within(patterns string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if attrpath.Within(d.Pattern, pattern) {
			return true
		}
	}
	return false
}

// Any reports whether some difference passes a test.
func (u *Update) Any(test func(*Difference) bool) bool {
	return slices.ContainsFunc(u.Differences, test)
}

// Changed reports whether anything changes at or below one of some patterns.
func (u *Update) Changed(patterns string) bool {
	return u.Any(func(d *Difference) bool { return d.Within(patterns) })
}

// Has reports whether some difference has an effect.
func (u *Update) Has(effect Effect) bool {
	return u.Any(func(d *Difference) bool { return d.Effect == effect })
}

// Run applies rules to the update, in their order.
func (u *Update) Run(rules []Rule) {
	for _, rule := range rules {
		for _, d := range u.Differences {
			if d.Within(rule.On) {
				rule.Each(u, d)
			}
		}
		if rule.Once != nil {
			rule.Once(u)
		}
	}
}
