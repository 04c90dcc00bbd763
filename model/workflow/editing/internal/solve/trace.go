package solve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// tracer finds the sources of one attribute of one guest.
type tracer struct {
	*draft.Draft
	attributeTarget
	guest   model.Guest
	entry   config.Entry
	origins []config.Origin
	// problem is the first reason why a source cannot be written.
	problem error
}

func tracerFor(d *draft.Draft, guest model.Guest, entry config.Entry, target attributeTarget) tracer {
	origins := d.Root.Origins(guest.Address, target.path)
	for _, found := range lookup.SiblingsAmong(d, guest, entry, origins) {
		entry.Companions = append(slices.Clip(entry.Companions), found.Record)
	}
	return tracer{Draft: d, guest: guest, entry: entry, attributeTarget: target, origins: origins}
}

// sources prefers the guest's own entry.
// If the entry contains the value, it looks no further, or it would end up editing the 1024 in ram_gb * 1024.
func (t *tracer) sources(shared bool) []source {
	own, spelledOut := t.ownSources()
	switch {
	case spelledOut:
		return own
	case shared:
		return slices.Concat(t.outsideSources(), own, t.newCompanions(), t.resourceSource())
	}
	return slices.Concat(own, t.namedSources(own), t.newCompanions(), t.outsideSources(), t.resourceSource())
}

func (t *tracer) editable(node *config.Node) *edit.Node {
	found, err := t.Node(node)
	t.problem = cmp.Or(t.problem, err)
	return found
}

func (t *tracer) ownSource(fields fieldtree.Path) []source {
	where, err := writing.PlaceIn(t.Draft, t.entry, fields)
	if t.problem = cmp.Or(t.problem, err); err != nil {
		return nil
	}
	return []source{{Place: where, name: describeField(t.entry.Node, fields)}}
}

func describeField(entry *config.Node, fields fieldtree.Path) string {
	if written := entry.At(fields.Keys()...); written != nil {
		return wording.Place(written)
	}
	return fmt.Sprintf("%s.%s (%s)", entry.Name(), fields, entry.Location)
}

func (t *tracer) ownSources() (sources []source, spelledOut bool) {
	if t.entry.Shape == config.Counted {
		return nil, false
	}
	for _, origin := range t.origins {
		keys, own := fieldtree.KeysInEntry(origin)
		fields := fieldtree.Follow(nil, t.entry.Fields, keys)
		if !own || fields == nil && len(keys) > 0 {
			continue
		}
		if len(fields) > 1 && attrpath.IsIndex(fields.Last().Name) && t.value.Type == edit.ListType {
			fields = fields[:len(fields)-1]
		}
		unset := len(origin.Absent) > 0 || len(fields) > 0 && !fieldtree.HasValue(fields.Last().Value) && fields.Last().Unknown == ""
		isListed := func(s source) bool { return s.Fields.String() == fields.String() }
		if origin.Role == config.Selects && !unset || slices.ContainsFunc(sources, isListed) {
			continue
		}
		if t.isOneTag(fields) {
			continue
		}
		for _, found := range t.ownSource(fields) {
			sources = slices.Insert(sources, t.rank(sources, fields), found)
			spelledOut = spelledOut || origin.Leaf && !unset && len(t.candidates(found.Current)) > 0
		}
	}
	if t.entry.Shape == config.ResourceBlock && (len(sources) == 0 || !spelledOut || t.value.Type != edit.ListType) {
		sources = t.resourceSource()
	}
	return sources, spelledOut
}

// selectors returns the written fields of the entry that choose the attribute's value, except its name.
func (t *tracer) selectors() (names []string) {
	naming := lookup.NameFields(t.Draft, t.guest, t.entry)
	for _, origin := range t.origins {
		keys, own := fieldtree.KeysInEntry(origin)
		name := strings.Join(keys, ".")
		isName := slices.ContainsFunc(naming, func(fields fieldtree.Path) bool { return fields.String() == name })
		if own && origin.Role == config.Selects && origin.Kind == config.Literal && name != "" && !isName && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// isOneTag detects a name or a role that the configuration puts into a list of tags. More tags cannot be written there.
func (t *tracer) isOneTag(fields fieldtree.Path) bool {
	if t.fact != model.FactTags || t.namedLikeFact(fields) || len(fields) > 0 && !fieldtree.IsScalar(fields.Last()) {
		return false
	}
	return slices.ContainsFunc(t.origins, func(o config.Origin) bool {
		keys, own := fieldtree.KeysInEntry(o)
		return own && o.Role == config.Direct && len(o.Absent) == 0 && slices.Equal(keys, fields.Keys()) && t.guest.Attributes.Has("tags.0")
	})
}

// rank puts a field that is named like the fact ahead of the other fields that set it.
func (t *tracer) rank(sources []source, fields fieldtree.Path) int {
	if t.namedLikeFact(fields) {
		if at := slices.IndexFunc(sources, func(s source) bool { return !t.namedLikeFact(s.Fields) }); at >= 0 {
			return at
		}
	}
	return len(sources)
}

func (t *tracer) namedLikeFact(fields fieldtree.Path) bool {
	return t.fact != "" && len(fields) > 0 && input.FactNames[t.fact].MatchString(fields.Last().Name)
}

// namedSources returns unwritten fields that no origin leads to.
// One kind is inside an object that is only referenced, as in net = local.lan.
// The other is named like the fact: while it is null, the block that reads it may not exist.
func (t *tracer) namedSources(known []source) (sources []source) {
	if t.entry.Shape == config.Counted || t.entry.Shape == config.ResourceBlock {
		return nil
	}
	for _, fields := range fieldtree.Leaves(nil, t.entry.Fields) {
		seen := slices.ContainsFunc(known, func(s source) bool { return s.Fields.String() == fields.String() })
		endsInField := func(o config.Origin) bool { return o.Leaf && o.Role != config.Selects && o.Key == fields.Last().Name }
		referredTo := slices.ContainsFunc(t.origins, endsInField)
		if !seen && fields.Last().Node == nil && (referredTo || t.namedLikeFact(fields)) {
			sources = append(sources, t.ownSource(fields)...)
		}
	}
	return sources
}

// outsideSources returns the constants outside the entry that reach the attribute. Those that arrive unchanged come first.
func (t *tracer) outsideSources() (sources []source) {
	origins := slices.Clone(t.origins)
	slices.SortStableFunc(origins, func(a, b config.Origin) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Kind, b.Kind))
	})
	for _, origin := range origins {
		_, own := fieldtree.KeysInEntry(origin)
		if own && t.entry.Shape != config.Counted || origin.IsKey || origin.Role == config.Selects || len(origin.Absent) > 0 {
			continue
		}
		isElement := origin.Kind == config.Literal && origin.Parent != nil && origin.Parent.Kind == config.List
		if t.value.Type == edit.ListType && origin.Role == config.Direct && isElement {
			// An element cannot contain a list, and trying each one would use up the attempts.
			continue
		}
		if origin.Leaf || origin.Kind == config.List || origin.Kind == config.Expression {
			sources = append(sources, t.constantsIn(origin)...)
		}
	}
	return sources
}

// constantsIn returns the origin itself if it is constant.
// Otherwise it returns the numbers that it adds, as in 400 + count.index, and its fallback value, as in try(each.value.memory, 1024).
func (t *tracer) constantsIn(origin config.Origin) (sources []source) {
	outside := !lookup.InCompanion(t.entry, origin.Node) && (t.entry.Shape != config.Counted || !origin.Within(t.entry.Node))
	from := source{name: wording.Place(origin.Node), outside: outside}
	if variable, found := t.Variable(origin.Variable); found && variable.Node == origin.Node {
		where, err := writing.VariablePlace(t.Draft, variable, fieldtree.Path{variable.Field})
		if t.problem = cmp.Or(t.problem, err); err != nil {
			return nil
		}
		from.Place = where
		return []source{from}
	}
	if !origin.Leaf && !origin.Editable() {
		return nil
	}
	node := t.editable(origin.Node)
	if node == nil {
		return nil
	}
	from.Place = writing.PlaceOf(node, nil)
	if origin.Role == config.Direct && (node.Kind == edit.List || node.Kind == edit.Expression) {
		from.Current = t.attributeValue()
	}
	if node.Kind != edit.Expression || node.IsConstant() {
		return []source{from}
	}
	node.Walk(func(operand *edit.Node) {
		isOutcome := operand.Kind == edit.Literal && t.value.Type != edit.ListType && operand.IsOutcome()
		isResult := isOutcome && operand.Value().Text == t.guest.Attributes.Text(t.path)
		if isResult || operand.Value().Type == edit.NumberType && operand.IsAddend() {
			from.Place = writing.PlaceOf(operand, nil)
			sources = append(sources, from)
		}
	})
	return sources
}

func (t *tracer) attributeValue() edit.Value {
	if t.value.Type == edit.ListType {
		return edit.Strings(t.guest.Attributes.Texts(t.path))
	}
	return input.Guess(t.guest.Attributes.Text(t.path))
}

// resourceSource returns the attribute in the resource block, if the block is the guest's own or does not set the attribute yet.
func (t *tracer) resourceSource() []source {
	own := t.entry.Shape == config.ResourceBlock || t.entry.Node == t.entry.Resource && lookup.IsCountOfOne(t.entry)
	if !own && t.guest.Attributes.Has(t.path) || !t.entry.Resource.Editable() {
		return nil
	}
	start := t.editable(t.entry.Resource)
	if start == nil {
		return nil
	}
	fields := fieldtree.PathOf(strings.Split(t.path, "."))
	from := source{Place: writing.Place{Start: start, Fields: fields, Current: t.attributeValue()}, name: wording.Place(t.entry.Resource)}
	if where, err := writing.PlaceIn(t.Draft, t.entry, fields); err == nil && t.entry.Node == t.entry.Resource {
		from.Start = where.Start
	}
	holder, rest := from.Written()
	if !own && len(rest) == 0 {
		return nil
	}
	if len(rest) > 0 && holder.Block("dynamic", rest[0].Name) != nil {
		// A block beside a dynamic one would be added to the blocks that it generates.
		return nil
	}
	if t.fact == model.FactDisk && !provider.For(t.guest.Type).NamesDiskSlot(t.guest.Attributes) {
		t.problem = cmp.Or(t.problem, noDisk(t.guest, t.entry.Resource.Location))
		return nil
	}
	from.outside = !own && (t.entry.Shape != config.Counted || t.entry.Node != t.entry.Resource)
	return []source{from}
}

// unreachable returns the error for a value that no source can produce.
func (t *tracer) unreachable(tried []source) error {
	var names []string
	for _, origin := range t.origins {
		_, own := fieldtree.KeysInEntry(origin)
		if name := wording.Place(origin.Node); (origin.Leaf || own) && len(origin.Absent) == 0 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 && len(tried) == 0 {
		return model.Errorf(model.ErrRefused, "%s does not get its %s from any value in this root: edit %s by hand",
			t.guest.Label(), t.path, wording.Place(t.entry.Resource))
	}
	if len(tried) == 0 && t.entry.Shape == config.Counted && !t.entry.Positional {
		return model.Errorf(model.ErrRefused, "the for_each at %s computes %s from text that pvefleet does not edit, "+
			"such as CSV or a heredoc: change it there by hand", t.entry.Node.Location, t.guest.Label())
	}
	if len(names) == 0 {
		names = []string{tried[0].name}
	}
	return model.Errorf(model.ErrRefused, "%s cannot get that value from a change to one field. Its %s is computed from %s: "+
		"set one of those fields by name, or edit the file by hand",
		t.guest.Label(), t.path, wording.List(names))
}
