package solve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/impact"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// fieldEdit returns the edit that sets a field of the guest's entry to the typed value.
func fieldEdit(
	d *draft.Draft, guest model.Guest, entry config.Entry, fields fieldtree.Path, use input.FieldUse, assignment input.Assignment,
) (Edit, error) {
	where, err := writing.PlaceIn(d, entry, fields)
	if err != nil {
		return Edit{}, err
	}
	own := source{Place: where, name: describeField(entry.Node, fields)}
	if assignment.Operation == input.Unset {
		return unsetEdit(guest, entry, own)
	}
	fields, value, err := input.ReadAssignment(fields, use, assignment)
	if err != nil {
		return Edit{}, err
	}
	known := fields.Last().Unknown == "" && fieldtree.Exists(own.Fields, fields)
	if known && fieldtree.SameValue(fieldtree.ValueOf(fields.Last()), value) {
		return Edit{}, nil
	}
	if assignment.Operation == input.Append && strings.TrimSpace(assignment.Text) == "" {
		value = onFreeSlot(withoutUniqueValues(value, fields.Last(), entry, guest), guest.Spec)
	}
	own.Place = writing.PlaceOf(where.Start, fields)
	change := Edit{
		attribute: guest.FactPath(use.Fact),
		Verify: func(after *draft.Draft) bool {
			edited, err := after.Root.Entry(guest.Address)
			// A field may rename its guest, switch it off, or give it another position.
			if moved, _ := after.Guest(guest.Address); err != nil || moved.Name != guest.Name {
				return true
			}
			written := fieldtree.Follow(nil, edited.Fields, fields.Keys())
			return written != nil && (written.Last().Unknown != "" || fieldtree.Covers(written.Last(), value))
		},
		Failure: model.Errorf(model.ErrRefused, "something later in the configuration overrides %s, so the value would not take effect",
			own.name),
	}
	sources := []source{own}
	if assignment.Shared {
		sources = append(sharedSources(d, guest, entry, own, use), own)
	} else if own.ReplacesExpression(value) {
		sources = append(privateSourcesOf(d, guest, entry, own.Current, use.Attributes), own)
	}
	for _, from := range sources {
		from.Shared = assignment.Shared
		splices, err := from.Put(value)
		if err != nil {
			change.Failure = err
			continue
		}
		change.Attempts = append(change.Attempts, Attempt{splices, from.name, from.outside, from.OverrideNote(guest, value)})
	}
	return change, nil
}

// sharedSources returns the sources of a field that is inherited or refers to another value.
func sharedSources(d *draft.Draft, guest model.Guest, entry config.Entry, own source, use input.FieldUse) (sources []source) {
	if node, rest := own.Written(); len(rest) == 0 && node.IsConstant() {
		return nil
	}
	for _, attribute := range use.Attributes {
		target := attributeTarget{path: attribute, value: own.Current}
		trace := tracer{Draft: d, guest: guest, entry: entry, attributeTarget: target, origins: d.Root.Origins(guest.Address, attribute)}
		for _, from := range trace.outsideSources() {
			if fieldtree.SameValue(from.Current, own.Current) && len(sources) < maxAttempts {
				sources = append(sources, from)
			}
		}
	}
	if inherited := own.Fields.Last().Inherited; inherited != nil {
		if node, err := d.Node(inherited); err == nil {
			sources = append(sources, source{Place: writing.Place{Start: node, Current: own.Current}, name: wording.Place(inherited), outside: true})
		}
	}
	return sources
}

func unsetEdit(guest model.Guest, entry config.Entry, own source) (Edit, error) {
	required := wording.Usagef("%s requires this field: set another value instead", guest.Label())
	if entry.Typed && !own.Fields.Last().Optional && entry.Shape != config.ResourceBlock {
		return Edit{}, required
	}
	splices, err := own.Unset()
	if err != nil || len(splices) == 0 {
		return Edit{}, err
	}
	return Edit{Attempts: []Attempt{{Splices: splices, place: own.name}}, Failure: required, Verify: func(after *draft.Draft) bool {
		edited, kept := after.Guest(guest.Address)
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

// newFieldEdit adds a field that no type declaration or neighbour has, if the configuration reads it.
func newFieldEdit(d *draft.Draft, guest model.Guest, entry config.Entry, assignment input.Assignment) (Edit, error) {
	var facts []string
	for _, fact := range input.SettableFacts {
		facts = append(facts, string(fact))
	}
	unknown := noSuchField(guest.Label(), entry.Fields, facts...)
	fields := fieldtree.PathOf(fieldtree.SplitPath(assignment.Field))
	isResource := entry.Node == entry.Resource
	isAllowed := !isResource && !entry.Typed || isResource && impact.Knows(guest.Type, fields.String())
	if len(fields) == 0 || assignment.Operation != input.Put || !isAllowed {
		return Edit{}, unknown
	}
	start, err := d.Node(entry.Node)
	if err != nil {
		return Edit{}, err
	}
	use := input.UseOfName(fields.Last())
	if isResource {
		use.Unit = cmp.Or(input.AttributeUnit(fields.String()), use.Unit)
	}
	value, err := input.Read(assignment.Text, fields.Last(), use)
	if err != nil {
		return Edit{}, err
	}
	if flag, err := input.ParseBool(value.Text); err == nil && slices.Contains([]string{"yes", "no"}, strings.ToLower(value.Text)) {
		value = edit.Bool(flag)
	}
	splices, err := writing.PlaceOf(start, fields).Put(value)
	return Edit{
		Attempts: []Attempt{{Splices: splices, place: fmt.Sprintf("%s.%s (%s)", entry.Node.Name(), fields, entry.Node.Location)}},
		Verify:   d.Differs, Failure: unknown,
	}, err
}
