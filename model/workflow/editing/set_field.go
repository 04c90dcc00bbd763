package editing

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/impact"
)

// fieldGoal wants a field of the guest's entry to be what was typed.
func (d *draft) fieldGoal(guest model.Guest, entry config.Entry, fields route, use meaning, assignment Assignment) (goal, error) {
	where, err := d.placeIn(entry, fields)
	if err != nil {
		return goal{}, err
	}
	own := source{place: where, name: describeField(entry.Node, fields)}
	if assignment.Operation == Unset {
		return d.unsetGoal(guest, entry, own)
	}
	fields, value, err := readAssignment(fields, use, assignment)
	if err != nil || fields.last().Unknown == "" && isThere(own.route, fields) && sameValue(valueOf(fields.last()), value) {
		return goal{}, err
	}
	if assignment.Operation == Append && strings.TrimSpace(assignment.Text) == "" {
		value = onFreeSlot(withoutPossessions(value, fields.last(), entry, guest), guest.Spec)
	}
	own.place = placeOf(where.start, fields)
	want := goal{
		attribute: guest.FactPath(use.fact),
		met: func(after *draft) bool {
			edited, err := after.root.Entry(guest.Address)
			// A field may rename its guest, switch it off, or give it another position.
			if moved, _ := after.guest(guest.Address); err != nil || moved.Name != guest.Name {
				return true
			}
			written := follow(nil, edited.Fields, fields.keys())
			return written != nil && (written.last().Unknown != "" || covers(written.last(), value))
		},
		failure: model.Errorf(model.ErrRefused, "something later in the configuration overrules %s, so the value would not take effect", own.name),
	}
	sources := []source{own}
	if assignment.Shared {
		sources = append(d.sharedSources(guest, entry, own, use), own)
	} else if own.replacesExpression(value) {
		sources = append(d.privateSourcesOf(guest, entry, own.inForce, use.attributes), own)
	}
	for _, from := range sources {
		from.shared = assignment.Shared
		splices, err := from.put(value)
		if err != nil {
			want.failure = err
			continue
		}
		want.attempts = append(want.attempts, attempt{splices, from.name, from.outside, from.overrideNote(guest, value)})
	}
	return want, nil
}

// isThere reports whether a route leads through existing list elements only, and not through a copy of the last.
func isThere(asked, fields route) bool {
	for i := 1; i < len(fields); i++ {
		if kindOf(fields[i-1]) == config.ListType && fields[i].Name == strconv.Itoa(len(children(fields[i-1]))) {
			return false
		}
	}
	return len(asked) == len(fields)
}

// readAssignment returns the value to write, and where. Appending to a list of objects writes one element.
func readAssignment(fields route, use meaning, assignment Assignment) (route, edit.Value, error) {
	field := fields.last()
	if assignment.Operation == Put {
		value, err := readValue(assignment.Text, field, use)
		return fields, value, err
	}
	if use.subject == TagSubject {
		tags := applyToList(assignment.Operation, tagsIn(valueOf(field)), readTags(assignment.Text))
		value, err := readValue(strings.Join(tags, ";"), field, use)
		return fields, value, err
	}
	if kindOf(field) != config.ListType {
		return fields, edit.Value{}, usage("it is not a list, so it takes = and not += or -=")
	}
	if !isScalarList(field) {
		return appendObject(fields, assignment)
	}
	typed, err := readValue(assignment.Text, field, use)
	list := edit.Value{Type: edit.ListType, Members: valueOf(field).Members}
	for _, member := range typed.Members {
		switch at := indexOf(list.Members, member.Value); {
		case at < 0 && assignment.Operation == Append:
			list.Members = append(list.Members, member)
		case at >= 0 && assignment.Operation == Drop:
			list.Members = slices.Delete(list.Members, at, at+1)
		}
	}
	return fields, list, err
}

func appendObject(fields route, assignment Assignment) (route, edit.Value, error) {
	list := fields.last()
	if assignment.Operation == Drop {
		return fields, edit.Value{}, usage("it holds objects: unset one by its number, such as %s.0", fields)
	}
	existing := children(list)
	fresh := element(list, strconv.Itoa(len(existing)))
	if len(existing) > 0 {
		fresh.Value = successor(existing[len(existing)-1].Value)
	}
	value, err := minimal(fresh)
	switch {
	case strings.TrimSpace(assignment.Text) != "":
		value, err = readLiteral(strings.TrimSpace(assignment.Text), fresh)
	case len(existing) == 0:
		value = blank(fresh, "")
	}
	return fields.then(fresh), value, err
}

// blank returns the least that a field's type accepts, with text in each string.
func blank(field config.Field, text string) edit.Value {
	switch kindOf(field) {
	case config.NumberType:
		return edit.Number(1)
	case config.BoolType:
		return edit.Bool(false)
	case config.ListType:
		return edit.ListOf()
	case config.MapType, config.ObjectType:
		object := edit.ObjectOf()
		for _, child := range children(field) {
			if !child.Optional {
				object = withMember(object, child.Name, blank(child, text))
			}
		}
		return object
	}
	return edit.String(text)
}

// sameValue takes "4" and 4 for the same, as Terraform does.
func sameValue(a, b edit.Value) bool {
	if !a.IsCollection() || !b.IsCollection() {
		return a.IsCollection() == b.IsCollection() && a.Text == b.Text && (a.Type == edit.NullType) == (b.Type == edit.NullType)
	}
	return a.Equal(b)
}

// covers reports whether a field now holds what was written, allowing for defaults, conversion and the order of a set.
func covers(field config.Field, written edit.Value) bool {
	if !written.IsCollection() {
		return written.Type == edit.NullType || sameValue(valueOf(field), written)
	}
	parts := children(field)
	return !slices.ContainsFunc(written.Members, func(member edit.Member) bool {
		return !slices.ContainsFunc(parts, func(part config.Field) bool {
			return (written.Type == edit.ListType || part.Name == member.Key) && covers(part, member.Value)
		})
	})
}

// sharedSources returns where a field that is inherited, or refers to something else, has its value from.
func (d *draft) sharedSources(guest model.Guest, entry config.Entry, own source, use meaning) (sources []source) {
	if node, rest := own.written(); len(rest) == 0 && node.IsConstant() {
		return nil
	}
	for _, attribute := range use.attributes {
		trace := tracer{draft: d, guest: guest, entry: entry, aim: aim{path: attribute, value: own.inForce}, origins: d.root.Origins(guest.Address, attribute)}
		for _, from := range trace.outsideSources() {
			if sameValue(from.inForce, own.inForce) && len(sources) < maxAttempts {
				sources = append(sources, from)
			}
		}
	}
	if inherited := own.route.last().Inherited; inherited != nil {
		if node, err := d.Node(inherited); err == nil {
			sources = append(sources, source{place: place{start: node, inForce: own.inForce}, name: describe(inherited), outside: true})
		}
	}
	return sources
}

func (d *draft) unsetGoal(guest model.Guest, entry config.Entry, own source) (goal, error) {
	required := usage("%s cannot do without it: give it another value instead", label(guest))
	if entry.Typed && !own.route.last().Optional && entry.Shape != config.ResourceBlock {
		return goal{}, required
	}
	splices, err := own.unset()
	if err != nil || len(splices) == 0 {
		return goal{}, err
	}
	return goal{attempts: []attempt{{splices: splices, place: own.name}}, failure: required, met: func(after *draft) bool {
		edited, kept := after.guest(guest.Address)
		return kept && unknownCount(edited) <= unknownCount(guest)
	}}, nil
}

func unknownCount(guest model.Guest) (count int) {
	for _, value := range guest.Attributes {
		if value.Unknown {
			count++
		}
	}
	return count
}

// newFieldGoal adds a field that no declaration or neighbour has, if the configuration reads it.
func (d *draft) newFieldGoal(guest model.Guest, entry config.Entry, assignment Assignment) (goal, error) {
	var facts []string
	for _, fact := range settableFacts {
		facts = append(facts, string(fact))
	}
	unknown := noSuchField(label(guest), entry.Fields, facts...)
	fields := routeOf(splitPath(assignment.Field))
	isResource := entry.Node == entry.Resource
	if len(fields) == 0 || assignment.Operation != Put || entry.Typed && !isResource || isResource && !impact.Knows(guest.Type, fields.String()) {
		return goal{}, unknown
	}
	start, err := d.Node(entry.Node)
	if err != nil {
		return goal{}, err
	}
	use := meaningOfName(fields.last())
	if isResource {
		use.unit = cmp.Or(attributeUnit(fields.String()), use.unit)
	}
	value, err := readValue(assignment.Text, fields.last(), use)
	if err != nil {
		return goal{}, err
	}
	if flag, err := ParseBool(value.Text); err == nil && slices.Contains([]string{"yes", "no"}, strings.ToLower(value.Text)) {
		value = edit.Bool(flag)
	}
	splices, err := placeOf(start, fields).put(value)
	return goal{
		attempts: []attempt{{splices: splices, place: fmt.Sprintf("%s.%s (%s)", entry.Node.Name(), fields, entry.Node.Location)}},
		met:      d.differs, failure: unknown,
	}, err
}

// differs reports whether any resource is not the same in the other draft.
func (d *draft) differs(other *draft) bool {
	return !slices.EqualFunc(d.root.Resources(), other.root.Resources(), func(a, b model.Resource) bool {
		return a.Address == b.Address && sameAttributes(a.Attributes, b.Attributes)
	})
}
