package editing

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
)

// imported adds the import blocks for declared guests, and works out what the first apply will do to them.
func (d *draft) imported(all []adoptee, keep bool) (_ *draft, intent editIntent, err error) {
	if d, err = d.retireLeftovers(); err != nil {
		return nil, intent, err
	}
	// Terraform allows only one import into an address.
	if d, err = d.withoutImports(addressesOf(all)); err != nil {
		return nil, intent, err
	}
	var imports []newBlock
	for _, a := range all {
		guest, _ := d.guest(a.address)
		imports = append(imports, importBlock(a.address, provider.For(guest.Type).ImportIDOf(a.live.Node, a.live.VMID)))
	}
	if d, err = d.withBlocks(importsFile, imports...); err != nil {
		return nil, intent, err
	}
	if keep {
		d = d.keeping(all)
	}
	intent = editIntent{Guests: addressesOf(all), Imports: addressesOf(all), Findings: d.otherEnvironments(), adopted: all}
	var unsure []model.Guest
	for _, a := range all {
		guest, _ := d.guest(a.address)
		first := firstApply(guest, a.live, a.config)
		if first.Impact != impact.None {
			first.Imported, first.PreviousAddress = true, ""
			intent.Known = append(intent.Known, first)
		}
		if first.Impact == impact.Recreate || len(unreadableIn(first)) > 0 {
			intent.Findings = append(intent.Findings, destroysWarning(guest, first, keep))
		}
		if a.live.Running() && slices.Contains([]impact.Impact{impact.None, impact.Update}, first.Impact) {
			unsure = append(unsure, guest)
		}
	}
	slices.SortStableFunc(intent.Known, func(a, b review.Change) int { return cmp.Compare(a.Impact.Rank(), b.Impact.Rank()) })
	if len(unsure) > 0 {
		d.note(model.Finding{
			Code: "import-may-restart", Severity: model.Note, Address: onlyAddress(unsure),
			Message: "the first apply resets any setting of " + nameList(labels(unsure)) +
				" that the resource leaves out, which may restart it: the plan says which",
		})
	}
	d.note(silentAgents(all, d.editor.Survey)...)
	return d, intent, nil
}

// onlyAddress is that of a finding about some guests: the guest's if there is one, or else "".
func onlyAddress(guests []model.Guest) string {
	if len(guests) == 1 {
		return guests[0].Address
	}
	return ""
}

// silentAgents warns of the guests whose import will wait for an agent. The survey may be nil.
func silentAgents(all []adoptee, survey *model.Survey) (findings []model.Finding) {
	for _, a := range all {
		if survey != nil && survey.Addresses[a.live.VMID].State == model.AddressAgentSilent {
			findings = append(findings, model.Finding{
				Code: "agent-silent", Severity: model.Warning, Address: a.address,
				Message: "the agent of " + a.name +
					" is switched on and does not answer, so the plan that imports it will wait for 15 minutes",
				Fix: "Start qemu-guest-agent in the guest first.",
			})
		}
	}
	return findings
}

// keeping adds to ignore_changes whatever would make an import recreate its guest.
func (d *draft) keeping(all []adoptee) *draft {
	var paths []string
	guestsOf := map[string][]model.Guest{}
	for _, a := range all {
		guest, _ := d.guest(a.address)
		first := firstApply(guest, a.live, a.config)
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
		d = d.ignoringFor(guestsOf[path], path)
	}
	return d
}

// ignoringFor changes each of the guests' resources once. Where that cannot be done, the guest is still recreated, which blocks the edit.
func (d *draft) ignoringFor(guests []model.Guest, path string) *draft {
	var splices []edit.Splice
	seen := map[*config.Node]bool{}
	for _, guest := range d.guestsAt(addresses(guests)) {
		if entry, err := d.root.Entry(guest.Address); err == nil && !seen[entry.Resource] && !guest.Ignores(path) {
			seen[entry.Resource] = true
			own, _ := d.ignoreSplices(entry, path)
			splices = append(splices, own...)
		}
	}
	next, err := d.With(splices)
	if err != nil || !slices.ContainsFunc(next.guestsAt(addresses(guests)), func(g model.Guest) bool { return g.Ignores(path) }) {
		return d
	}
	next.note(model.Finding{
		Code: "ignored-to-keep", Severity: model.Note, Address: onlyAddress(guests),
		Message: fmt.Sprintf("changes to %s are now ignored for every guest of the same resource, or the import would recreate %s",
			path, nameList(labels(guests))),
	})
	return next
}

func destroysWarning(guest model.Guest, first review.Change, keep bool) model.Finding {
	finding := model.Finding{
		Code: "import-recreates", Severity: model.Warning, Address: guest.Address,
		Message: fmt.Sprintf("the next apply would DESTROY and recreate %s, because of %s", label(guest), nameList(first.ReplacePaths)),
		Fix:     "Make the entry agree with the live guest before you apply.",
	}
	if paths := unreadableIn(first); len(paths) > 0 {
		verb := map[bool]string{true: "would", false: "may"}[first.Impact == impact.Recreate]
		finding.Message = fmt.Sprintf(
			"the next apply %s DESTROY and recreate %s, because its resource sets %s, which an import cannot read",
			verb, label(guest), nameList(paths))
		finding.Fix = "Add that to the resource's ignore_changes. Adopting with keep does that, and so does the plan's review."
	}
	if keep {
		finding.Severity = model.Blocker
	}
	return finding
}
