package editing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
)

// maxAttempts bounds the evaluations that one value may cost.
const maxAttempts = 12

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
func (d *Draft) attributeGoal(guest model.Guest, target aim, shared bool) (goal, error) {
	if target.reached(guest) {
		return goal{}, nil
	}
	entry, err := d.entry(guest)
	if err != nil {
		return goal{}, err
	}
	trace := tracer{Draft: d, guest: guest, entry: entry, aim: target, origins: d.root.Origins(guest.Address, target.path)}
	want := goal{met: func(after *Draft) bool {
		edited, kept := after.guest(guest.Address)
		return kept && target.reached(edited)
	}}
	sources := trace.sources(shared)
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
	if node, _ := s.written(); len(s.route) > 0 && inResource(node) && s.route.String() == target.path {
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

// tracer finds the sources of one attribute of one guest.
type tracer struct {
	*Draft
	aim
	guest   model.Guest
	entry   config.Entry
	origins []config.Origin
	// problem is the first reason for which a source cannot be written.
	problem error
}

// sources prefers the guest's own entry. A value that the entry spells out is never sought
// elsewhere, as that would end at the 1024 in ram_gb * 1024.
func (t *tracer) sources(shared bool) []source {
	own, spelledOut := t.ownSources()
	switch {
	case spelledOut:
		return own
	case shared:
		return slices.Concat(t.outsideSources(), own, t.resourceSource())
	}
	return slices.Concat(own, t.namedSources(own), t.outsideSources(), t.resourceSource())
}

func (t *tracer) editable(node *config.Node) *edit.Node {
	found, err := t.Node(node)
	t.problem = cmp.Or(t.problem, err)
	return found
}

func (t *tracer) ownSource(fields route) []source {
	start := t.editable(t.entry.Node)
	if start == nil {
		return nil
	}
	return []source{{place: placeOf(start, fields), name: describeField(t.entry.Node, fields)}}
}

func describeField(entry *config.Node, fields route) string {
	if written := entry.At(fields.keys()...); written != nil {
		return describe(written)
	}
	return fmt.Sprintf("%s.%s (%s)", entry.Name(), fields, entry.Location)
}

func (t *tracer) ownSources() (sources []source, spelledOut bool) {
	if t.entry.Shape == config.Counted {
		return nil, false
	}
	for _, origin := range t.origins {
		keys, own := ownKeys(origin)
		fields := follow(nil, t.entry.Fields, keys)
		if !own || fields == nil && len(keys) > 0 {
			continue
		}
		if len(fields) > 1 && isIndex(fields.last().Name) && t.value.Type == edit.ListType {
			fields = fields[:len(fields)-1]
		}
		unset := len(origin.Absent) > 0 || len(fields) > 0 && !hasValue(fields.last().Value) && fields.last().Unknown == ""
		if origin.Role == config.Selects && !unset || slices.ContainsFunc(sources, func(s source) bool { return s.route.String() == fields.String() }) {
			continue
		}
		found := t.ownSource(fields)
		if origin.Leaf && !unset && len(t.candidates(placeValue(found))) > 0 {
			sources, spelledOut = slices.Insert(sources, t.rank(sources, fields), found...), true
		} else {
			sources = slices.Insert(sources, t.rank(sources, fields), found...)
		}
	}
	if t.entry.Shape == config.ResourceBlock && (len(sources) == 0 || !spelledOut || t.value.Type != edit.ListType) {
		sources = t.resourceSource()
	}
	return sources, spelledOut
}

func placeValue(sources []source) edit.Value {
	if len(sources) == 0 {
		return edit.Value{}
	}
	return sources[0].inForce
}

// rank puts a field that is named like the fact ahead of the others that feed it.
func (t *tracer) rank(sources []source, fields route) int {
	if t.namedLikeFact(fields) {
		if at := slices.IndexFunc(sources, func(s source) bool { return !t.namedLikeFact(s.route) }); at >= 0 {
			return at
		}
	}
	return len(sources)
}

func (t *tracer) namedLikeFact(fields route) bool {
	return t.fact != "" && len(fields) > 0 && factNames[t.fact].MatchString(fields.last().Name)
}

// namedSources are the unset fields that are named like the fact. While one is null, the
// block that would read it may not exist, so no origin leads there.
func (t *tracer) namedSources(known []source) (sources []source) {
	if t.entry.Shape == config.Counted || t.entry.Shape == config.ResourceBlock {
		return nil
	}
	for _, fields := range leaves(nil, t.entry.Fields) {
		seen := slices.ContainsFunc(known, func(s source) bool { return s.route.String() == fields.String() })
		if !seen && t.namedLikeFact(fields) && (fields.last().Node == nil || len(t.origins) == 0) {
			sources = append(sources, t.ownSource(fields)...)
		}
	}
	return sources
}

// outsideSources are the constants elsewhere that reach the attribute, those that arrive unchanged first.
func (t *tracer) outsideSources() (sources []source) {
	origins := slices.Clone(t.origins)
	slices.SortStableFunc(origins, func(a, b config.Origin) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Kind, b.Kind))
	})
	for _, origin := range origins {
		if _, own := ownKeys(origin); own && t.entry.Shape != config.Counted || origin.IsKey || origin.Role == config.Selects || len(origin.Absent) > 0 {
			continue
		}
		if origin.Leaf || origin.Kind == config.List || origin.Kind == config.Expression {
			sources = append(sources, t.constantsIn(origin)...)
		}
	}
	return sources
}

// constantsIn returns the origin itself if it is constant, and otherwise the numbers that it adds, as in 400 + count.index.
func (t *tracer) constantsIn(origin config.Origin) (sources []source) {
	from := source{name: describe(origin.Node), outside: t.entry.Shape != config.Counted || !origin.Within(t.entry.Node)}
	if variable, found := t.variable(origin.Variable); found && variable.Node == origin.Node {
		where, err := t.variablePlace(variable, route{variable.Field})
		if t.problem = cmp.Or(t.problem, err); err != nil {
			return nil
		}
		from.place = where
		return []source{from}
	}
	if !origin.Leaf && !origin.Editable() {
		return nil
	}
	node := t.editable(origin.Node)
	if node == nil {
		return nil
	}
	from.place = placeOf(node, nil)
	if origin.Role == config.Direct && (node.Kind == edit.List || node.Kind == edit.Expression) {
		from.inForce = t.attributeValue()
	}
	if node.Kind != edit.Expression || node.IsConstant() {
		return []source{from}
	}
	node.Walk(func(operand *edit.Node) {
		if operand.Value().Type == edit.NumberType && operand.IsAddend() {
			from.place = placeOf(operand, nil)
			sources = append(sources, from)
		}
	})
	return sources
}

func (t *tracer) attributeValue() edit.Value {
	if t.value.Type == edit.ListType {
		return edit.Strings(t.guest.Attributes.Texts(t.path))
	}
	return guess(t.guest.Attributes.Text(t.path))
}

// resourceSource is the attribute in the resource block: the guest's own, or one that does not set it yet.
func (t *tracer) resourceSource() []source {
	own := t.entry.Shape == config.ResourceBlock
	if !own && t.guest.Attributes.Has(t.path) || !t.entry.Resource.Editable() {
		return nil
	}
	start := t.editable(t.entry.Resource)
	if start == nil {
		return nil
	}
	var fields route
	for key := range strings.SplitSeq(t.path, ".") {
		fields = append(fields, config.Field{Name: key})
	}
	from := source{place: place{start: start, route: fields, inForce: t.attributeValue()}, name: describe(t.entry.Resource)}
	if _, rest := from.written(); !own && len(rest) == 0 {
		return nil
	}
	from.outside = !own && (t.entry.Shape != config.Counted || t.entry.Node != t.entry.Resource)
	return []source{from}
}

// unreachable explains that no source gives the wanted value.
func (t *tracer) unreachable(tried []source) error {
	var names []string
	for _, origin := range t.origins {
		_, own := ownKeys(origin)
		if name := describe(origin.Node); (origin.Leaf || own) && len(origin.Absent) == 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && len(tried) == 0 {
		return model.Errorf(model.ErrRefused, "%s takes %s from nothing that is written in this root: edit %s by hand", label(t.guest), t.path, describe(t.entry.Resource))
	}
	if len(names) == 0 {
		names = []string{tried[0].name}
	}
	return model.Errorf(model.ErrRefused, "%s cannot be given that value by changing one field. Its %s is worked out from %s: set one of those fields by its own name, or edit by hand",
		label(t.guest), t.path, nameList(names))
}
