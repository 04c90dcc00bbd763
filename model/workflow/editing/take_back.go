package editing

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/internal/provider"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// mostTakenBack bounds the search, as each edit that is tried costs an evaluation of the root.
const mostTakenBack = 30

// TakeBack proposes to take back those saved edits that bring the files closer to a goal, and to leave the rest.
// distance is 0 at the goal. It fails with ErrNothingToUndo when no edit helps.
func (e Editor) TakeBack(distance func(*config.Root) int) (*Proposal, error) {
	edits, err := e.Folder.Edits()
	if err != nil {
		return nil, err
	}
	d, left := e.newDraft(), distance(e.Root)
	var taken []journal.Edit
	var summaries []string
	for _, edit := range slices.Backward(edits[max(len(edits)-mostTakenBack, 0):]) {
		// These change addresses in the state, which the old text does not put back.
		if left == 0 || slices.Contains([]editKind{kindRename, kindAdopt, kindRelease}, editKind(edit.Kind)) {
			continue
		}
		if next, err := d.reverted(edit); err == nil && distance(next.root) < left {
			d, left, taken, summaries = next, distance(next.root), append(taken, edit), append(summaries, edit.Summary)
		}
	}
	switch {
	case len(taken) == 0:
		return nil, ErrNothingToUndo
	case len(taken) == 1 && taken[0].Time.Equal(edits[len(edits)-1].Time):
		return e.Undo()
	}
	if d, err = d.retireLeftovers(); err != nil {
		return nil, err
	}
	proposal := d.propose(editIntent{Kind: kindUndo, Summary: "undo: " + nameList(summaries), Findings: d.shifts()})
	soften(proposal.Findings)
	for _, change := range proposal.Changes {
		soften(change.Findings)
	}
	return proposal, nil
}

// AfterRefresh says what the files would do to a guest with this configuration, judged by the settings that the provider reads back.
func AfterRefresh(guest model.Guest, live model.LiveGuest, config model.GuestConfig) review.Change {
	recorded, spec := guest, config.Spec(live)
	recorded.Attributes = maps.Clone(guest.Attributes)
	settings := slices.DeleteFunc(liveSettings(guest, spec, config), func(s setting) bool { return !guest.Attributes.Has(s.path) })
	// A VM may have disks of its template's that the files leave alone. A container has just those that they declare.
	if spec.Kind == model.KindLXC {
		for _, disk := range provider.For(guest.Type).DisksIn(guest.Attributes) {
			if !slices.ContainsFunc(spec.Disks, func(held model.Disk) bool { return held.Slot == disk.Slot }) {
				maps.DeleteFunc(recorded.Attributes, func(path string, _ model.Value) bool { return attrpath.Within(path, disk.Path) })
			}
		}
		if len(spec.Disks) > max(len(guest.Disks), 1) && !provider.For(guest.Type).Paths.Clone.Has(guest.Attributes) {
			settings = append(settings, diskSettings(guest, spec, config)...)
		}
	}
	for _, actual := range settings {
		if actual.text != "" && actual.path != "" && !guest.Attributes.Unknown(actual.path) {
			recorded.Attributes[actual.path] = model.Value{Text: actual.text}
		}
	}
	recorded.Spec, _ = model.SpecOf(recorded.Resource)
	for _, change := range review.Declared([]model.Guest{recorded}, []model.Guest{guest}, review.Edit{}) {
		return change
	}
	return review.Change{}
}
