package solve

import (
	"errors"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
)

// Reassign sets an attribute of each guest to its wanted value.
// If a guest has no field for it, the value stays, and the guardrails report the duplicate.
func Reassign(d *draft.Draft, wanted map[string]string, pathOf func(model.Guest) string) (*draft.Draft, error) {
	return Copies(d, slices.Sorted(maps.Keys(wanted)), pathOf, func(d *draft.Draft, guest model.Guest) (Edit, error) {
		if change, can := addressTextEdit(d, guest, pathOf(guest), func(string) string { return wanted[guest.Address] }); can {
			return change, nil
		}
		if guest.Attributes.Unknown(pathOf(guest)) {
			return Edit{}, nil
		}
		return ScalarEdit(d, guest, pathOf(guest), input.Guess(wanted[guest.Address]), false)
	})
}

// Copies is like All, but returns the draft unchanged if the edit is refused. Before it gives up, it inlines the lists and objects
// that the attribute is read from, because a copy that only refers to its original's has nothing to edit.
func Copies(d *draft.Draft, targets []string, pathOf func(model.Guest) string, plan EditFunc) (*draft.Draft, error) {
	next, err := All(d, targets, false, plan)
	if errors.Is(err, model.ErrRefused) {
		var splices []edit.Splice
		for _, guest := range d.GuestsAt(targets) {
			splices = append(splices, inlineCollections(d, guest, pathOf(guest))...)
		}
		if spelled, spellErr := d.With(splices); spellErr == nil && spelled != d && !spelled.Differs(d) {
			next, err = All(spelled, targets, false, plan)
		}
	}
	if errors.Is(err, model.ErrRefused) {
		return d, nil
	}
	return next, err
}

func inlineCollections(d *draft.Draft, guest model.Guest, path string) (splices []edit.Splice) {
	entry, _ := d.Root.Entry(guest.Address)
	for _, origin := range d.Root.Origins(guest.Address, path) {
		fields := fieldtree.Follow(nil, entry.Fields, origin.Field)
		if len(fields) == 0 || origin.Kind != config.Expression || fieldtree.IsScalar(fields.Last()) || fields.Last().Sensitive {
			continue
		}
		node, nodeErr := d.Node(origin.Node)
		if value, err := fieldtree.Minimal(fields.Last()); err == nil && nodeErr == nil {
			replacement, _ := node.Replace(value)
			splices = append(splices, replacement...)
		}
	}
	return splices
}
