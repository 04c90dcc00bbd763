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

// maxAttempts bounds the evaluations that one value may cost.
const maxAttempts = 16

// attributeTarget is a value for one attribute of a resource.
type attributeTarget struct {
	path string
	// fact, when there is one, lets fields be tried by their names as a last resort.
	fact model.Fact
	// value is what is written where the attribute is not fed by anything.
	value edit.Value
	// candidates returns what a source that holds current might have to hold.
	candidates func(current edit.Value) []edit.Value
	reached    func(model.Guest) bool
}

// scalarTarget wants the attribute at path to be value.
func scalarTarget(guest model.Guest, path string, value edit.Value) attributeTarget {
	return attributeTarget{
		path: path, value: value,
		candidates: func(current edit.Value) []edit.Value {
			return SourceValues(guest.Attributes.Text(path), value.Text, current)
		},
		reached: func(g model.Guest) bool { return !g.Attributes.Unknown(path) && g.Attributes.Text(path) == value.Text },
	}
}

// source is a place that an attribute may take its value from.
type source struct {
	writing.Place
	name    string
	outside bool
}

// attributeEdit traces an attribute to its sources, and offers each the values that might do.
func attributeEdit(d *draft.Draft, guest model.Guest, target attributeTarget, shared bool) (Edit, error) {
	if target.reached(guest) {
		return Edit{}, nil
	}
	entry, err := d.Entry(guest)
	if err != nil {
		return Edit{}, err
	}
	trace := tracerFor(d, guest, entry, target)
	want := Edit{attribute: target.path, Verify: func(after *draft.Draft) bool {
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
			if trace.problem = cmp.Or(trace.problem, err); err == nil && len(splices) > 0 && len(want.Attempts) < maxAttempts {
				want.Attempts = append(want.Attempts, Attempt{splices, from.name, from.outside, from.OverrideNote(guest, value)})
			}
		}
	}
	want.Failure = cmp.Or(trace.problem, trace.unreachable(sources))
	return want, nil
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
