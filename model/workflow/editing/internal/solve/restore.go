package solve

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/writing"
)

// Restore sets an attribute or a nested block of a guest to the cluster's value.
func Restore(d *draft.Draft, guest model.Guest, restore review.Restore, shared bool) (_ *draft.Draft, err error) {
	steps := restoreSteps(guest, restore)
	if len(steps) == 0 && len(restore.Value) > 0 {
		return nil, model.Errorf(model.ErrRefused, "the files declare no %s for %s: add it by hand at %s",
			restore.Path, guest.Label(), guest.Location)
	}
	for _, path := range steps {
		d, err = All(d, []string{guest.Address}, shared, func(d *draft.Draft, guest model.Guest) (Edit, error) {
			return RestoreEdit(d, guest, path, restore.Value, shared)
		})
		if err != nil {
			return nil, &FieldError{Field: path, Err: err}
		}
	}
	return d, nil
}

// restoreSteps splits a nested block into its attributes. A value or a list of values is one step.
func restoreSteps(guest model.Guest, restore review.Restore) []string {
	var paths []string
	for _, side := range []model.Attributes{restore.Value, guest.Attributes} {
		for path := range side {
			if !attrpath.Within(path, restore.Path) {
				continue
			}
			if list := attrpath.Parent(path); attrpath.IsIndex(attrpath.Last(path)) {
				path = list
			}
			// The cluster's values include many defaults that the files need not repeat.
			if path == restore.Path || guest.Attributes.Has(path) || attrpath.Within(restore.Path, path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// RestoreEdit returns the edit that sets one attribute to its value in wanted, or unsets it if wanted has none.
func RestoreEdit(d *draft.Draft, guest model.Guest, path string, wanted model.Attributes, shared bool) (Edit, error) {
	texts := wanted.Texts(path)
	switch {
	case wanted[path].Sensitive || wanted.Unknown(path):
		return Edit{}, model.Errorf(model.ErrRefused, "the cluster's value is secret or not known, so it cannot be written to the files")
	case path == "tags":
		return tagsEdit(d, guest, input.Assignment{Text: strings.Join(append(texts, wanted.Text(path)), ";"), Shared: shared})
	case len(texts) > 0:
		list := edit.Strings(texts)
		return attributeEdit(d, guest, attributeTarget{
			path: path, value: list,
			candidates: func(edit.Value) []edit.Value { return []edit.Value{list} },
			reached:    func(g model.Guest) bool { return slices.Equal(g.Attributes.Texts(path), texts) },
		}, shared)
	case !wanted.Has(path):
		return ClearEdit(d, guest, path, shared)
	}
	value := input.Guess(wanted.Text(path))
	if value.IsCollection() {
		value = edit.String(wanted.Text(path))
	}
	target := scalarTarget(guest, path, value)
	for _, fact := range input.SettableFacts {
		if guest.FactPath(fact) == path {
			target.fact = fact
		}
	}
	want, err := attributeEdit(d, guest, target, shared)
	return orUnsetAddress(d, guest, path, value.Text, want), err
}

// ClearEdit returns the edit that unsets an attribute: it deletes the field that sets it, or else writes null.
func ClearEdit(d *draft.Draft, guest model.Guest, path string, shared bool) (Edit, error) {
	change, err := attributeEdit(d, guest, attributeTarget{
		path:       path,
		candidates: func(edit.Value) []edit.Value { return []edit.Value{{}} },
		reached:    func(g model.Guest) bool { return !g.Attributes.Has(path) },
	}, shared)
	if err != nil || change.Verify == nil {
		return change, err
	}
	entry, _ := d.Entry(guest)
	if fields := lookup.FieldFeeding(entry, lookup.Feeds(d, guest, entry), path); fields != nil && entry.Shape != config.Counted {
		if unset, err := fieldEdit(d, guest, entry, fields, input.FieldUse{}, input.Assignment{Operation: input.Unset}); err == nil {
			change.Attempts = append(unset.Attempts, change.Attempts...)
		}
	}
	return change, nil
}

// Deletions returns the attempts that delete an attribute from a guest's own entry: the field alone,
// or also the objects around it, the outermost first.
func Deletions(d *draft.Draft, guest model.Guest, path string, fieldOnly bool) (attempts []Attempt) {
	entry, _ := d.Root.Entry(guest.Address)
	for _, origin := range d.Root.Origins(guest.Address, path) {
		node, err := d.Node(origin.Node)
		_, own := fieldtree.KeysInEntry(origin)
		if err != nil || !own || origin.Role == config.Selects || len(origin.Absent) > 0 || len(entry.Guests) > 1 {
			continue
		}
		top, _ := d.Node(entry.Node)
		var inward []Attempt
		for ; node != top && node.Owner != nil && (!fieldOnly || len(inward) == 0); node = node.Owner.Parent {
			if splices, err := node.Owner.Remove(); err == nil {
				inward = slices.Insert(inward, 0, Attempt{Splices: splices})
			}
		}
		attempts = append(attempts, inward...)
	}
	return attempts[:min(len(attempts), maxAttempts)]
}

// SwitchOffs returns the attempts that empty a field which decides whether the guest has the blocks at a path.
func SwitchOffs(d *draft.Draft, guest model.Guest, path string) (attempts []Attempt) {
	entry, _ := d.Root.Entry(guest.Address)
	for _, origin := range d.Root.Origins(guest.Address, path) {
		keys, own := fieldtree.KeysInEntry(origin)
		fields := fieldtree.Follow(nil, entry.Fields, keys)
		if !own || len(fields) == 0 || len(entry.Guests) > 1 {
			continue
		}
		where, err := writing.PlaceIn(d, entry, fields)
		empties := map[edit.Type][]edit.Value{
			edit.BoolType: {edit.Bool(false)}, edit.ListType: {edit.ListOf()}, edit.StringType: {{}, edit.String("")}, edit.ObjectType: {{}},
		}
		for _, empty := range empties[where.Current.Type] {
			if splices, putErr := where.Put(empty); err == nil && putErr == nil && len(attempts) < maxAttempts {
				attempts = append(attempts, Attempt{Splices: splices})
			}
		}
	}
	return attempts
}
