package impact

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
)

// Between says what changing a resource from before to after does to it.
func Between(before, after model.Resource, options Options) Assessment {
	c := comparison{table: tableFor(after.Type), Options: options, before: before.Attributes, after: after.Attributes}
	a := &assessor{comparison: c, old: before, next: after}
	a.Differences = c.differences()
	if c.table == vmTable {
		a.refine()
	}
	a.deferToPlan()
	slices.SortStableFunc(a.Differences, func(x, y Difference) int { return cmp.Compare(x.Effect.rank(), y.Effect.rank()) })
	switch {
	case options.Replaced || a.has(Replaces):
		removal := Removal(before)
		a.Impact, a.Lost, a.Findings = Recreate, removal.Lost, removal.Findings
	case len(a.Differences) > 0:
		a.inPlace()
	case options.Sides == Planned && c.isEmpty():
		a.Impact = Unknown
	case options.Sides == Planned:
		a.Impact = Update
	}
	for i := range a.Findings {
		a.Findings[i].Address = after.Address
	}
	return a.Assessment
}

// Removal says what destroying a resource does.
func Removal(resource model.Resource) Assessment {
	removal := Assessment{Impact: Destroy, Lost: ownDisks(resource)}
	if !IsGuest(resource.Type) || !resource.Attributes.Bool("protection", false) {
		return removal
	}
	finding := model.Finding{
		Code: "protected", Severity: model.Blocker, Address: resource.Address, Path: "protection",
		Message: "it is protected: Proxmox refuses to destroy it, but only after it is shut down, so it stays off",
		Fix:     "If it is meant to go, set protection = false and apply that on its own first.",
	}
	if tables[resource.Type] == nil {
		finding.Severity, finding.Message = model.Warning, "it is protected: Proxmox refuses to destroy it"
	}
	removal.Findings = []model.Finding{finding}
	return removal
}

// assessor builds the assessment of one change.
type assessor struct {
	comparison
	Assessment
	old, next model.Resource
}

// deferToPlan lets the plan overrule the table, which may be of another provider version.
func (a *assessor) deferToPlan() {
	for i, d := range a.Differences {
		forced := slices.ContainsFunc(a.ReplacePaths, func(path string) bool { return Within(d.Path, path) || Within(path, d.Path) })
		switch {
		case forced:
			a.Differences[i].Effect = Replaces
		case a.Sides == Planned && a.Replaced, a.recordsOwnVMID(d):
			a.Differences[i].Effect = Live
		case a.Sides == Planned && d.Effect == Replaces:
			a.Differences[i].Effect = NotKnown
		}
	}
}

// recordsOwnVMID recognises an imported container, whose vm_id the provider leaves empty.
func (a *assessor) recordsOwnVMID(d Difference) bool {
	return d.Path == "vm_id" && d.Before == ShownUnset && a.after.Text("vm_id") == a.before.Text("id")
}

// refine applies the VM rules that depend on hotplug and on migration.
func (a *assessor) refine() {
	migrates := a.changed("node_name") && a.after.Bool("migrate", false)
	cpuLive := a.hotplugs("cpu") && a.onlyChanges("cpu", func(d Difference) bool { return d.pattern == "cpu.hotplugged" })
	memoryLive := a.hotplugs("memory") && a.onlyChanges("memory", a.grows)
	for i, d := range a.Differences {
		switch {
		case d.pattern == "node_name" && migrates, Within(d.pattern, "cpu") && cpuLive, Within(d.pattern, "memory") && memoryLive:
			a.Differences[i].Effect = Live
		case d.pattern == passwordPattern && a.Sides == Edited && d.Before != ShownUnset:
			a.Differences[i].Effect = Live // It is never sent.
		case d.pattern == "disk.size" && !a.hotplugs("disk") && !a.shrinks(d):
			a.Differences[i].Effect = NeedsRestart
		case migrates && listed(nodeBound, d.pattern) && d.Before != "":
			a.Differences[i].Effect = NeedsPowerOff
		}
	}
}

func (a *assessor) hotplugs(feature string) bool {
	features := cmp.Or(a.after.Text("hotplug"), defaultHotplug)
	return features == "1" || slices.Contains(strings.Split(strings.ReplaceAll(features, " ", ""), ","), feature)
}

func (a *assessor) onlyChanges(block string, allowed func(Difference) bool) bool {
	return !slices.ContainsFunc(a.Differences, func(d Difference) bool { return Within(d.pattern, block) && !allowed(d) })
}

// sizes returns both sides of a difference in a size, and whether both are known.
func (a *assessor) sizes(d Difference) (before, after model.Size, known bool) {
	unit, sized := a.units[d.pattern]
	if !sized || a.before.Unknown(d.oldPath) || a.after.Unknown(d.Path) {
		return 0, 0, false
	}
	before, _ = model.ParseSize(a.orDefault(d.pattern, a.before.Text(d.oldPath)), unit)
	after, err := model.ParseSize(a.orDefault(d.pattern, a.after.Text(d.Path)), unit)
	return before, after, err == nil
}

func (a *assessor) grows(d Difference) bool {
	before, after, known := a.sizes(d)
	return known && after > before
}

func (a *assessor) shrinks(d Difference) bool {
	before, after, known := a.sizes(d)
	return known && after < before
}

func (a *assessor) has(effect Effect) bool {
	return slices.ContainsFunc(a.Differences, func(d Difference) bool { return d.Effect == effect })
}

func (a *assessor) changed(pattern string) bool {
	return slices.ContainsFunc(a.Differences, func(d Difference) bool { return Within(d.pattern, pattern) })
}

// inPlace assesses a change that keeps the resource.
func (a *assessor) inPlace() {
	a.Impact = Update
	a.Lost = a.detached()
	if a.table == vmTable || a.table == containerTable {
		a.power()
		a.refusals()
		a.cautions()
	}
	if a.has(NotKnown) || a.Impact == Stop && (a.after.Unknown("started") || a.after.Unknown("template")) {
		a.Impact, a.HardStop = Unknown, false
	}
}

func (a *assessor) running() bool {
	return a.before.Bool("started", true) && !a.before.Bool("template", false)
}

// mayRestart reports whether the provider is allowed to power the guest off for an update.
func (a *assessor) mayRestart() bool {
	return a.table != vmTable || a.after.Bool("reboot_after_update", true)
}

func (a *assessor) power() {
	switch {
	case !a.running():
		return
	case a.changed("started") || a.changed("template") && a.mayRestart():
		a.Impact = Stop
	case a.mayRestart() && (a.has(NeedsRestart) || a.has(NeedsPowerOff)):
		a.Impact = Restart
	default:
		return
	}
	// The agent option decides how the VM goes down. The provider writes the new
	// one first, except where it must power off before it can write at all.
	options := a.after
	if slices.ContainsFunc(a.Differences, stopsBeforeWriting) {
		options = a.before
	}
	a.HardStop = a.table == vmTable && !options.Bool("agent.0.enabled", false) && !options.Unknown("agent.0.enabled")
}

func stopsBeforeWriting(d Difference) bool {
	return d.Effect == NeedsPowerOff && !listed([]string{"disk", "efi_disk", "template"}, d.pattern)
}
