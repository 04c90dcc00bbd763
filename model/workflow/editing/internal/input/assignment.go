package input

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Operation is what an assignment does to its field.
type Operation int

// The operations. The constants of the same names in package editing describe them.
const (
	Put Operation = iota
	Unset
	Append
	Drop
)

// Assignment is a change to one field. editing.Assignment describes its fields.
type Assignment struct {
	Field, Text string
	Operation   Operation
	Shared      bool
}

// ReadAssignment returns the value to write, and its path. Appending to a list of objects writes one element.
func ReadAssignment(fields fieldtree.Path, use FieldUse, assignment Assignment) (fieldtree.Path, edit.Value, error) {
	field := fields.Last()
	if assignment.Operation == Put {
		value, err := Read(assignment.Text, field, use)
		return fields, value, err
	}
	if use.Subject == TagSubject {
		tags := ApplyToList(assignment.Operation, TagsIn(fieldtree.ValueOf(field)), ReadTags(assignment.Text))
		value, err := Read(strings.Join(tags, ";"), field, use)
		return fields, value, err
	}
	if fieldtree.KindOf(field) != config.ListType {
		return fields, edit.Value{}, wording.Usagef("it is not a list, so it takes = and not += or -=")
	}
	if !fieldtree.IsScalarList(field) {
		return appendObject(fields, assignment)
	}
	typed, err := Read(assignment.Text, field, use)
	list := edit.Value{Type: edit.ListType, Members: fieldtree.ValueOf(field).Members}
	for _, member := range typed.Members {
		switch at := fieldtree.IndexOf(list.Members, member.Value); {
		case at < 0 && assignment.Operation == Append:
			list.Members = append(list.Members, member)
		case at >= 0 && assignment.Operation == Drop:
			list.Members = slices.Delete(list.Members, at, at+1)
		}
	}
	return fields, list, err
}

func appendObject(fields fieldtree.Path, assignment Assignment) (fieldtree.Path, edit.Value, error) {
	list := fields.Last()
	if assignment.Operation == Drop {
		return fields, edit.Value{}, wording.Usagef("it is a list of objects: unset one by its index, such as %s.0", fields)
	}
	existing := fieldtree.Children(list)
	fresh := fieldtree.Element(list, strconv.Itoa(len(existing)))
	if len(existing) > 0 {
		fresh.Value = fieldtree.InNextSlot(existing[len(existing)-1].Value)
	}
	value, err := fieldtree.Minimal(fresh)
	switch {
	case strings.TrimSpace(assignment.Text) != "":
		value, err = readLiteral(strings.TrimSpace(assignment.Text), fresh)
	case len(existing) == 0:
		value = fieldtree.Blank(fresh, "")
	}
	return fields.Then(fresh), value, err
}

// TagsIn returns the tags in a list or in a string.
func TagsIn(value edit.Value) []string {
	tags := model.SplitTags(value.Text)
	for _, member := range value.Members {
		tags = append(tags, member.Value.Text)
	}
	return tags
}

// ApplyToList returns the tags that result from an operation.
func ApplyToList(operation Operation, current, typed []string) []string {
	switch operation {
	case Append:
		return slices.Concat(current, WithoutTags(typed, current))
	case Drop:
		return WithoutTags(current, typed)
	}
	return typed
}

// WithoutTags removes the unwanted tags, ignoring case.
func WithoutTags(tags, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool {
		return slices.ContainsFunc(unwanted, func(other string) bool { return strings.EqualFold(tag, other) })
	})
}
