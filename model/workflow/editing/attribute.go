package editing

import (
	"cmp"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// maxAttempts bounds the evaluations that one value may cost.
const maxAttempts = 16

// aim is a value for one attribute of a resource.
type aim struct {
	path string
	// fact, when there is one, lets fields be tried by their names as a last resort.
	fact model.Fact
	// value is what is written where the attribute is not fed by anything.
	value edit.Value
	// candidates returns what a source that holds current might have to hold.
	candidates func(current edit.Value) []edit.Value
	reached    func(model.Guest) bool
}

// scalarAim wants the attribute at path to be value.
func scalarAim(guest model.Guest, path string, value edit.Value) aim {
	return aim{
		path: path, value: value,
		candidates: func(current edit.Value) []edit.Value {
			return rewrites(guest.Attributes.Text(path), value.Text, current)
		},
		reached: func(g model.Guest) bool { return !g.Attributes.Unknown(path) && g.Attributes.Text(path) == value.Text },
	}
}

// source is a place that an attribute may take its value from.
type source struct {
	place
	name    string
	outside bool
}

// attributeGoal traces an attribute to its sources, and offers each the values that might do.
func (d *draft) attributeGoal(guest model.Guest, target aim, shared bool) (goal, error) {
	if target.reached(guest) {
		return goal{}, nil
	}
	entry, err := d.entry(guest)
	if err != nil {
		return goal{}, err
	}
	trace := d.tracerFor(guest, entry, target)
	want := goal{attribute: target.path, met: func(after *draft) bool {
		edited, kept := after.guest(guest.Address)
		return kept && target.reached(edited)
	}}
	sources := trace.sources(shared)
	if len(sources) > 0 && !sources[0].outside && sources[0].replacesExpression(target.value) {
		sources = slices.Concat(trace.privateSources(), sources)
	}
	for _, from := range sources {
		from.shared = shared
		for _, value := range from.candidates(target) {
			splices, err := from.put(value)
			if trace.problem = cmp.Or(trace.problem, err); err == nil && len(splices) > 0 && len(want.attempts) < maxAttempts {
				want.attempts = append(want.attempts, attempt{splices, from.name, from.outside, from.overrideNote(guest, value)})
			}
		}
	}
	want.failure = cmp.Or(trace.problem, trace.unreachable(sources))
	return want, nil
}

func (s source) candidates(target aim) []edit.Value {
	if inResource(s.start) && s.route.String() == target.path {
		return []edit.Value{target.value}
	}
	values := target.candidates(s.inForce)
	if len(s.route) == 0 {
		return values
	}
	kind := kindOf(s.route.last())
	return slices.DeleteFunc(values, func(value edit.Value) bool {
		return kind == config.NumberType && value.Type != edit.NumberType ||
			kind != config.AnyType && value.IsCollection() == isScalar(s.route.last())
	})
}
