package editing

import (
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/drift"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// IgnoreChanges proposes to add dotted attribute paths to the ignore_changes of a guest's resource.
func (e Editor) IgnoreChanges(address string, paths ...string) (*Proposal, error) {
	guest, err := e.Root.Find(address)
	if err != nil {
		return nil, err
	}
	d := e.newDraft()
	for _, path := range paths {
		if d, err = solve.Ignore(d, guest.Address, path); err != nil {
			return nil, err
		}
	}
	var others []string
	for _, other := range d.Root.Guests() {
		if before, _ := e.Root.Find(other.Address); other.Address != guest.Address && !slices.Equal(before.IgnoreChanges, other.IgnoreChanges) {
			others = append(others, other.Label())
		}
	}
	if len(others) > 0 {
		d.AddNotes(model.Finding{
			Code: "shared-resource", Severity: model.Note, Address: guest.Address,
			Message: fmt.Sprintf("the same resource declares %s, whose changes to %s are then ignored too",
				wording.List(others), wording.List(paths)),
		})
	}
	summary := fmt.Sprintf("ignore changes to %s of %s", wording.List(paths), guest.Label())
	return propose(d, editIntent{Kind: kindSet, Summary: summary, Guests: []string{guest.Address}}), nil
}

// Restore proposes to set attributes of guests to the cluster's values, each at its source.
// Unless shared is set, it fails with a SharedError if that would change another guest.
func (e Editor) Restore(restores []review.Restore, shared bool) (*Proposal, error) {
	d := e.newDraft()
	var targets, paths []string
	for _, restore := range restores {
		guest, err := d.Root.Find(restore.Address)
		if err != nil {
			return nil, err
		}
		if d, err = solve.Restore(d, guest, restore, shared); err != nil {
			return nil, publicError(err)
		}
		targets, paths = append(targets, guest.Address), append(paths, impact.Label(guest.Type, restore.Path)+" of "+guest.Label())
	}
	return propose(d, editIntent{Kind: kindSet, Summary: "restore " + wording.List(paths), Guests: slices.Compact(targets)}), nil
}

// AcceptDrift proposes to write values and devices that were changed outside Terraform into each guest's entry.
// One that cannot be written is a warning. If none can be written, that is an error.
func (e Editor) AcceptDrift(restores []review.Restore) (*Proposal, error) {
	accepted, err := drift.Accept(e.newDraft(), restores)
	if err != nil {
		return nil, publicError(err)
	}
	summary := "accept the cluster's " + wording.List(accepted.Names)
	return propose(accepted.Draft, editIntent{Kind: kindSet, Summary: summary, Guests: accepted.Guests, Findings: accepted.Warnings}), nil
}
