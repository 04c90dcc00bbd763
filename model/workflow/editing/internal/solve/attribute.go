package solve

import (
	"cmp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/writing"
)

// maxAttempts limits the number of evaluations for one value.
const maxAttempts = 16

// attributeTarget is the value that one attribute of a resource should get.
type attributeTarget struct {
	path string
	// fact, if set, allows matching fields by name as a last resort.
	fact model.Fact
	// value is written as is when nothing sets the attribute yet.
	value edit.Value
	// candidates returns the values to try for a source, given its current value.
	candidates func(current edit.Value) []edit.Value
	reached    func(model.Guest) bool
}

// scalarTarget is the target of setting the attribute at path to value.
func scalarTarget(guest model.Guest, path string, value edit.Value) attributeTarget {
	return attributeTarget{
		path: path, value: value,
		candidates: func(current edit.Value) []edit.Value {
			return SourceValues(guest.Attributes.Text(path), value.Text, current)
		},
		reached: func(g model.Guest) bool { return !g.Attributes.Unknown(path) && g.Attributes.Text(path) == value.Text },
	}
}

// source is a place that an attribute may get its value from.
type source struct {
	writing.Place
	name    string
	outside bool
}

// attributeEdit traces an attribute to its sources, and makes an attempt for each source and candidate value.
func attributeEdit(d *draft.Draft, guest model.Guest, target attributeTarget, shared bool) (Edit, error) {
	if target.reached(guest) {
		return Edit{}, nil
	}
	entry, err := d.Entry(guest)
	if err != nil {
		return Edit{}, err
	}
	trace := tracerFor(d, guest, entry, target)
	change := Edit{attribute: target.path, selectors: trace.selectors, Verify: func(after *draft.Draft) bool {
		edited, kept := after.Guest(guest.Address)
		return kept && target.reached(edited)
	}}
	sources := trace.sources(shared)
	if len(sources) > 0 && !sources[0].outside && sources[0].ReplacesExpression(target.value) {
		sources = slices.Concat(trace.privateSources(), sources)
	}
	for _, from := range sources {
		from.Shared = shared
		for _, value := range from.candidates(target) {
			splices, err := from.Put(value)
			if trace.problem = cmp.Or(trace.problem, err); err == nil && len(splices) > 0 && len(change.Attempts) < maxAttempts {
				change.Attempts = append(change.Attempts, Attempt{splices, from.name, from.outside, from.OverrideNote(guest, value)})
			}
		}
	}
	change.Failure = cmp.Or(trace.problem, trace.unreachable(sources))
	return change, nil
}

func (s source) candidates(target attributeTarget) []edit.Value {
	if writing.InResource(s.Start) && s.Fields.String() == target.path {
		return []edit.Value{target.value}
	}
	values := target.candidates(s.Current)
	if len(s.Fields) == 0 {
		return values
	}
	kind := fieldtree.KindOf(s.Fields.Last())
	return slices.DeleteFunc(values, func(value edit.Value) bool {
		return kind == config.NumberType && value.Type != edit.NumberType ||
			kind != config.AnyType && value.IsCollection() == fieldtree.IsScalar(s.Fields.Last())
	})
}

// ScalarEdit returns the edit that gives an attribute a string, number or bool.
func ScalarEdit(d *draft.Draft, guest model.Guest, path string, value edit.Value, shared bool) (Edit, error) {
	return attributeEdit(d, guest, scalarTarget(guest, path, value), shared)
}
