package impact

import (
	"cmp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

// Between says what changing a resource from before to after does to it, under the rules of its provider's version.
func Between(before, after model.Resource, options Options) Assessment {
	descriptor, version := provider.For(after.Type), cmp.Or(after.ProviderVersion, before.ProviderVersion)
	rules := tableFor(after.Type, descriptor.VersionFor(descriptor.VersionFor(version, before.Attributes), after.Attributes))
	c := comparison{table: rules, Options: options}
	c.before, c.ownBefore = rules.respelled(before.Attributes)
	c.after, c.ownAfter = rules.respelled(after.Attributes)
	a := &assessor{comparison: c, old: before, next: after}
	a.Differences = c.differences()
	// An update that changes nothing is still written, and can do harm.
	written := len(a.Differences) > 0 || options.Sides == Planned && c.Known() || options.Imported && descriptor.Import.AlwaysUpdates
	if written {
		a.refine()
	}
	switch {
	case options.Replaced || written && a.update.Has(provider.Replaces):
		removal := Removal(before)
		a.Impact, a.Lost, a.Findings = Recreate, removal.Lost, removal.Findings
	case written:
		a.inPlace()
	case options.Sides == Planned:
		a.Impact = Unknown
	}
	a.restoreSpelling()
	slices.SortStableFunc(a.Differences, func(x, y Difference) int { return cmp.Compare(x.Effect.rank(), y.Effect.rank()) })
	for i := range a.Findings {
		a.Findings[i].Address = after.Address
	}
	return a.Assessment
}

// Removal says what destroying a resource does.
func Removal(resource model.Resource) Assessment {
	rules := tableFor(resource.Type, resource.ProviderVersion)
	removal := Assessment{Impact: Destroy, Lost: ownDisks(resource)}
	protection := rules.descriptor.Paths.Protection
	if !protection.Bool(resource.Attributes, false) {
		return removal
	}
	finding := model.Finding{
		Code: "protected", Severity: model.Blocker, Address: resource.Address, Path: protection.In(resource.Attributes),
		Message: "it is protected: Proxmox refuses to destroy it",
		Fix:     "To destroy it, set protection = false and apply that on its own first.",
	}
	if rules.Power.StopsProtected {
		finding.Message += ", but only after it is shut down, so it stays off"
	}
	if !rules.descriptor.FailuresKnown {
		finding.Severity = model.Warning
	}
	removal.Findings = []model.Finding{finding}
	return removal
}

// assessor builds the assessment of one change.
type assessor struct {
	comparison
	Assessment
	old, next model.Resource
	// update is the change as the descriptor's rules see it. Its differences pair with the assessment's.
	update *provider.Update
}

// refine settles the effect of each difference.
func (a *assessor) refine() {
	a.update = &provider.Update{
		Before: a.before, After: a.after, Planned: a.Sides == Planned, Edited: a.Sides == Edited, IgnoreChanges: a.IgnoreChanges,
		Running:    a.descriptor.IsGuest() && (a.descriptor.Started(a.before) || a.Cluster.Running),
		MayRestart: a.Power.Permit.Bool(a.after, true),
		Cluster:    provider.Cluster{Config: a.Cluster.Config, Pending: a.Cluster.Pending, Failed: a.Cluster.Failed},
	}
	for _, d := range a.Differences {
		before, after, sized := a.sizes(d)
		a.update.Differences = append(a.update.Differences, &provider.Difference{
			Path: d.Path, OldPath: d.oldPath, Pattern: d.pattern, Label: d.Label, Before: d.Before, Text: d.String(),
			Slot: d.Slot, Added: d.Added(), Removed: d.Removed(), WasUnset: d.WasUnset,
			Grows: sized && after > before, Shrinks: sized && after < before, Effect: provider.Effect(d.Effect),
		})
	}
	a.update.Run(a.Refinements)
	for i, d := range a.update.Differences {
		d.Effect = a.deferToPlan(d)
		a.Differences[i].Effect = Effect(d.Effect)
	}
}

// deferToPlan lets the plan override the rules, which may be for another version.
func (a *assessor) deferToPlan(d *provider.Difference) provider.Effect {
	// The provider leaves the VMID of an imported container empty.
	recordsOwnVMID := a.descriptor.Paths.VMID.Is(d.Path) && d.WasUnset && a.after.Text(d.Path) == a.before.Text("id")
	switch {
	case slices.ContainsFunc(a.ReplacePaths, func(path string) bool { return attrpath.Overlaps(d.Path, path) }):
		return provider.Replaces
	case a.Sides == Planned && a.Replaced, recordsOwnVMID:
		return provider.Live
	case a.Sides == Planned && d.Effect == provider.Replaces:
		return provider.NotKnown
	}
	return d.Effect
}

// sizes returns both sides of a difference in a size, and whether both are known.
func (a *assessor) sizes(d Difference) (before, after model.Size, known bool) {
	unit, sized := a.Units[d.pattern]
	if !sized || a.before.Unknown(d.oldPath) || a.after.Unknown(d.Path) {
		return 0, 0, false
	}
	before, _ = model.ParseSize(a.orDefault(d.pattern, a.before.Text(d.oldPath)), model.Size(unit))
	after, err := model.ParseSize(a.orDefault(d.pattern, a.after.Text(d.Path)), model.Size(unit))
	return before, after, err == nil
}

// inPlace assesses a change that keeps the resource.
func (a *assessor) inPlace() {
	u, paths := a.update, a.descriptor.Paths
	if !a.Known() {
		a.Impact, a.Lost = Unknown, a.vanished()
		if !u.Has(provider.NotKnown) {
			a.Impact = Update
		}
		return
	}
	a.power()
	u.Run(a.Checks)
	for i, d := range u.Differences {
		a.Differences[i].Effect, a.Differences[i].RerunsCloudInit = Effect(d.Effect), d.RerunsCloudInit
	}
	a.Impact, a.Lost = Update, a.lost()
	switch {
	case u.Has(provider.NotKnown), u.Stops && (a.after.Unknown(paths.Started.In(a.after)) || a.after.Unknown(paths.Template.In(a.after))):
		a.Impact = Unknown
	case u.Unsure:
		a.Impact = Unknown
		u.Report(provider.Warning, "config-unread", "", "what this update does depends on its settings in Proxmox, which could not be read",
			"Plan again. If the read still fails, run pvefleet doctor.")
	case u.Stops:
		a.Impact = Stop
	case u.Restarts:
		a.Impact, a.Uncertain = Restart, !u.Waits && !u.Has(provider.NeedsRestart) && !u.Has(provider.NeedsPowerOff) && u.Has(provider.MayRestart)
	}
	a.HardStop = (a.Impact == Stop || a.Impact == Restart) && a.Power.Cuts != nil && a.Power.Cuts(u)
	for _, found := range u.Findings {
		a.Findings = append(a.Findings, model.Finding{
			Code: found.Code, Severity: model.Severity(found.Severity), Path: found.Path, Message: found.Message, Gist: found.Gist, Fix: found.Fix,
		})
	}
}

// power says whether a running guest goes down, and whether it comes up again.
func (a *assessor) power() {
	u, paths := a.update, a.descriptor.Paths
	if !u.Running {
		return
	}
	mayPowerOff := u.MayRestart || a.Power.PowersOffAnyway
	interrupted := u.MayRestart && (u.Has(provider.NeedsRestart) || u.Has(provider.MayRestart)) || mayPowerOff && u.Has(provider.NeedsPowerOff)
	started := paths.Started.In(a.after)
	switch staysOff := !a.descriptor.Started(a.after); {
	case u.Changed(string(paths.Template)):
		u.Stops = mayPowerOff
	case u.Changed(string(paths.Started)) && (staysOff || a.after.Unknown(started)), interrupted && staysOff:
		u.Stops = true
	default:
		u.Restarts = interrupted
	}
}
