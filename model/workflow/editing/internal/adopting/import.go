package adopting

import (
	"cmp"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Import adds the import blocks for declared guests, and returns what the first apply will do to them.
func Import(d *draft.Draft, all []Adoptee, keep bool) (_ *draft.Draft, known []review.Change, findings []model.Finding, err error) {
	if d, err = refactoring.DeleteLeftovers(d); err != nil {
		return nil, nil, nil, err
	}
	var imports []refactoring.Import
	for _, a := range all {
		guest, _ := d.Guest(a.Address)
		imports = append(imports, refactoring.Import{To: a.Address, ID: provider.For(guest.Type).ImportIDOf(a.Live.Node, a.Live.VMID)})
	}
	if d, err = refactoring.WithImportBlocks(d, imports); err != nil {
		return nil, nil, nil, err
	}
	if keep {
		d = ignoreReplaceCauses(d, all)
	}
	findings = refactoring.OtherEnvironments(d)
	var unsure []model.Guest
	for _, a := range all {
		guest, _ := d.Guest(a.Address)
		first := firstApply(guest, a.Live, d.Base.Survey)
		if first.Impact != impact.None {
			first.Imported, first.PreviousAddress = true, ""
			known = append(known, first)
		}
		if first.Impact == impact.Recreate || len(unreadableIn(first)) > 0 {
			findings = append(findings, destroysWarning(guest, first, keep))
		}
		if a.Live.Running() && slices.Contains([]impact.Impact{impact.None, impact.Update}, first.Impact) {
			unsure = append(unsure, guest)
		}
	}
	slices.SortStableFunc(known, func(a, b review.Change) int { return cmp.Compare(a.Impact.Rank(), b.Impact.Rank()) })
	if len(unsure) > 0 {
		d.AddNotes(model.Finding{
			Code: "import-may-restart", Severity: model.Note, Address: draft.OnlyAddress(unsure),
			Message: "the first apply resets any setting of " + wording.Guests(unsure) +
				" that the resource leaves out, which may restart it: check the plan",
		})
	}
	d.AddNotes(SilentAgents(all, d.Base.Survey)...)
	return d, known, findings, nil
}

// SilentAgents warns about guests whose import will wait for an agent. The survey may be nil.
func SilentAgents(all []Adoptee, survey *model.Survey) (findings []model.Finding) {
	for _, a := range all {
		if survey != nil && survey.Addresses[a.Live.VMID].State == model.AddressAgentSilent {
			findings = append(findings, model.Finding{
				Code: "agent-silent", Severity: model.Warning, Address: a.Address,
				Message: "the agent of " + a.Name +
					" is enabled but does not respond, so the plan that imports it will wait for 15 minutes",
				Fix: "Start qemu-guest-agent in the guest first.",
			})
		}
	}
	return findings
}

// ignoreReplaceCauses adds to ignore_changes whatever would make an import recreate its guest.
func ignoreReplaceCauses(d *draft.Draft, all []Adoptee) *draft.Draft {
	var paths []string
	guestsOf := map[string][]model.Guest{}
	for _, a := range all {
		guest, _ := d.Guest(a.Address)
		first := firstApply(guest, a.Live, d.Base.Survey)
		causes := unreadableIn(first)
		for _, path := range first.ReplacePaths {
			if provider.For(guest.Type).Import.Unreadable.Covering(path) == "" {
				causes = append(causes, path)
			}
		}
		for _, path := range causes {
			if guestsOf[path] == nil {
				paths = append(paths, path)
			}
			guestsOf[path] = append(guestsOf[path], guest)
		}
	}
	for _, path := range paths {
		d = ignoreFor(d, guestsOf[path], path)
	}
	return d
}

// ignoreFor edits each of the guests' resources once. If that fails, the guest is still recreated, which blocks the edit.
func ignoreFor(d *draft.Draft, guests []model.Guest, path string) *draft.Draft {
	var splices []edit.Splice
	seen := map[*config.Node]bool{}
	for _, guest := range d.GuestsAt(draft.Addresses(guests)) {
		if entry, err := d.Root.Entry(guest.Address); err == nil && !seen[entry.Resource] && !guest.Ignores(path) {
			seen[entry.Resource] = true
			own, _ := solve.IgnoreSplices(d, entry, path)
			splices = append(splices, own...)
		}
	}
	next, err := d.With(splices)
	if err != nil || !slices.ContainsFunc(next.GuestsAt(draft.Addresses(guests)), func(g model.Guest) bool { return g.Ignores(path) }) {
		return d
	}
	next.AddNotes(model.Finding{
		Code: "ignored-to-keep", Severity: model.Note, Address: draft.OnlyAddress(guests),
		Message: fmt.Sprintf("changes to %s are now ignored for every guest of the same resource, or the import would recreate %s",
			path, wording.Guests(guests)),
	})
	return next
}

func destroysWarning(guest model.Guest, first review.Change, keep bool) model.Finding {
	finding := model.Finding{
		Code: "import-recreates", Severity: model.Warning, Address: guest.Address,
		Message: fmt.Sprintf("the next apply would DESTROY and recreate %s, because of %s",
			guest.Label(), wording.List(first.ReplacePaths)),
		Fix: "Make the entry match the live guest before you apply.",
	}
	if paths := unreadableIn(first); len(paths) > 0 {
		verb := map[bool]string{true: "would", false: "may"}[first.Impact == impact.Recreate]
		finding.Message = fmt.Sprintf(
			"the next apply %s DESTROY and recreate %s, because its resource sets %s, which an import cannot read",
			verb, guest.Label(), wording.List(paths))
		finding.Fix = "Add that to the resource's ignore_changes. Adopting with keep does that, and so does the plan's review."
	}
	if keep {
		finding.Severity = model.Blocker
		finding.Fix = "pvefleet could not add that to the resource's ignore_changes. Add it yourself, or adopt with --keep=false and " +
			"fix it before you apply."
	}
	return finding
}
