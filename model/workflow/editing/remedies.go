package editing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// IgnoreChanges proposes to add dotted attribute paths to the ignore_changes of a guest's resource.
func (e Editor) IgnoreChanges(address string, paths ...string) (*Proposal, error) {
	guest, err := e.Root.Find(address)
	if err != nil {
		return nil, err
	}
	d := e.newDraft()
	for _, path := range paths {
		if d, err = d.ignore(guest.Address, path); err != nil {
			return nil, err
		}
	}
	var others []string
	for _, other := range d.root.Guests() {
		if before, _ := e.Root.Find(other.Address); other.Address != guest.Address && !slices.Equal(before.IgnoreChanges, other.IgnoreChanges) {
			others = append(others, label(other))
		}
	}
	if len(others) > 0 {
		d.note(model.Finding{
			Code: "shared-resource", Severity: model.Note, Address: guest.Address,
			Message: fmt.Sprintf("the same resource declares %s, whose changes to %s are then ignored too", nameList(others), nameList(paths)),
		})
	}
	return d.propose(editIntent{Kind: kindSet, Summary: fmt.Sprintf("ignore changes to %s of %s", nameList(paths), label(guest)), Guests: []string{guest.Address}}), nil
}

func (d *draft) ignore(address, path string) (*draft, error) {
	isIgnored := func(d *draft) bool {
		guest, _ := d.guest(address)
		return guest.Ignores(path)
	}
	if isIgnored(d) {
		return d, nil
	}
	entry, err := d.root.Entry(address)
	if err != nil {
		return nil, err
	}
	splices, err := d.ignoreSplices(entry, path)
	if err != nil {
		return nil, err
	}
	next, err := d.With(splices)
	if err == nil && !isIgnored(next) {
		err = fmt.Errorf("an override file has the last word on the lifecycle of %s: add %s there by hand", describe(entry.Resource), path)
	}
	return next, err
}

func (d *draft) ignoreSplices(entry config.Entry, path string) ([]edit.Splice, error) {
	resource, err := d.Node(entry.Resource)
	if err != nil {
		return nil, err
	}
	reference, err := attributeReference(path, resource.Document().Syntax)
	if err != nil {
		return nil, err
	}
	where := place{start: resource, route: route{{Name: "lifecycle"}, {Name: "ignore_changes"}}}
	if list, rest := where.written(); len(rest) == 0 {
		return list.Add("", reference)
	}
	return where.put(edit.ListOf(reference))
}

// attributeReference spells "disk.0.size" as disk[0].size.
func attributeReference(path string, syntax edit.Syntax) (edit.Value, error) {
	var reference strings.Builder
	for i, key := range strings.Split(path, ".") {
		switch {
		case i > 0 && attrpath.IsIndex(key):
			reference.WriteString("[" + key + "]")
		case hclsyntax.ValidIdentifier(key):
			reference.WriteString("."[:min(i, 1)] + key)
		default:
			return edit.Value{}, usage("%q is not the path of an attribute", path)
		}
	}
	if syntax != edit.HCL {
		return edit.String(reference.String()), nil
	}
	return edit.Code(reference.String()), nil
}

// Restore proposes to give attributes of guests the values that the cluster has, each through its
// source. Unless shared is set, it fails with a SharedError where that would change another guest.
func (e Editor) Restore(restores []review.Restore, shared bool) (*Proposal, error) {
	d := e.newDraft()
	var targets, paths []string
	for _, restore := range restores {
		guest, err := d.root.Find(restore.Address)
		if err != nil {
			return nil, err
		}
		if d, err = d.restore(guest, restore, shared); err != nil {
			return nil, err
		}
		targets, paths = append(targets, guest.Address), append(paths, impact.Label(guest.Type, restore.Path)+" of "+label(guest))
	}
	return d.propose(editIntent{Kind: kindSet, Summary: "restore " + nameList(paths), Guests: slices.Compact(targets)}), nil
}

func (d *draft) restore(guest model.Guest, restore review.Restore, shared bool) (_ *draft, err error) {
	steps := restoreSteps(guest, restore)
	if len(steps) == 0 && len(restore.Value) > 0 {
		return nil, model.Errorf(model.ErrRefused, "the files declare no %s for %s: add it by hand at %s",
			restore.Path, label(guest), guest.Location)
	}
	for _, path := range steps {
		d, err = d.solve([]string{guest.Address}, shared, func(d *draft, guest model.Guest) (goal, error) {
			return d.restoreGoal(guest, path, restore.Value, shared)
		})
		if err != nil {
			return nil, &FieldError{Field: path, Err: err}
		}
	}
	return d, nil
}

// restoreSteps splits a nested block into its attributes, and takes a value or a list of values whole.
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
			// The cluster's side is full of defaults that the files need not repeat.
			if path == restore.Path || guest.Attributes.Has(path) || attrpath.Within(restore.Path, path) {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (d *draft) restoreGoal(guest model.Guest, path string, wanted model.Attributes, shared bool) (goal, error) {
	texts := wanted.Texts(path)
	switch {
	case wanted[path].Sensitive || wanted.Unknown(path):
		return goal{}, model.Errorf(model.ErrRefused, "the cluster's value is secret or not known, so it cannot be written to the files")
	case path == "tags":
		return d.tagsGoal(guest, Assignment{Text: strings.Join(append(texts, wanted.Text(path)), ";"), Shared: shared})
	case len(texts) > 0:
		list := edit.Strings(texts)
		return d.attributeGoal(guest, aim{
			path: path, value: list,
			candidates: func(edit.Value) []edit.Value { return []edit.Value{list} },
			reached:    func(g model.Guest) bool { return slices.Equal(g.Attributes.Texts(path), texts) },
		}, shared)
	case !wanted.Has(path):
		return d.clearGoal(guest, path, shared)
	}
	value := guess(wanted.Text(path))
	if value.IsCollection() {
		value = edit.String(wanted.Text(path))
	}
	target := scalarAim(guest, path, value)
	for _, fact := range settableFacts {
		if guest.FactPath(fact) == path {
			target.fact = fact
		}
	}
	return d.attributeGoal(guest, target, shared)
}

// clearGoal wants an attribute unset: by deleting the field that feeds it, or else by writing null.
func (d *draft) clearGoal(guest model.Guest, path string, shared bool) (goal, error) {
	want, err := d.attributeGoal(guest, aim{
		path:       path,
		candidates: func(edit.Value) []edit.Value { return []edit.Value{{}} },
		reached:    func(g model.Guest) bool { return !g.Attributes.Has(path) },
	}, shared)
	if err != nil || want.met == nil {
		return want, err
	}
	entry, _ := d.entry(guest)
	if fields := fieldFeeding(entry, d.feeds(guest, entry), path); fields != nil && entry.Shape != config.Counted {
		if unset, err := d.fieldGoal(guest, entry, fields, meaning{}, Assignment{Operation: Unset}); err == nil {
			want.attempts = append(unset.attempts, want.attempts...)
		}
	}
	return want, nil
}
