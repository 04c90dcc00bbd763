package form

import (
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/session"
)

// In a bulk edit a list has two lines, whose paths end in these suffixes, as on the command line.
const appendSuffix, dropSuffix = "+", "-"

// Bulk opens one form for several guests, with the fields that they all have.
func Bulk(s *session.Session, fleet event.Fleet, guests []model.Guest) tea.Cmd {
	if len(guests) == 1 {
		return Edit(s, fleet, guests[0])
	}
	names := lists.Map(guests, model.Guest.Label)
	return openForm(s, fleet, editTarget{
		title:  "Edit " + namesOrCount(names, 4),
		fields: func(editor editing.Editor, _ draft) (editing.Form, error) { return commonForm(editor, guests) },
		propose: func(editor editing.Editor, d draft) (*editing.Proposal, error) {
			return setAll(editor, guests, d.assignments())
		},
	})
}

func setAll(editor editing.Editor, guests []model.Guest, typed []editing.Assignment) (*editing.Proposal, error) {
	assignments := slices.Clone(typed)
	for i, assignment := range typed {
		if field, ok := strings.CutSuffix(assignment.Field, appendSuffix); ok {
			assignments[i].Field, assignments[i].Operation = field, editing.Append
		} else if field, ok := strings.CutSuffix(assignment.Field, dropSuffix); ok {
			assignments[i].Field, assignments[i].Operation = field, editing.Drop
		}
	}
	proposal, err := editor.Set(editing.SetRequest{Guests: addressesOf(guests), Assignments: assignments})
	if failure, ok := errors.AsType[*editing.FieldError](err); ok {
		if at := slices.IndexFunc(assignments, func(a editing.Assignment) bool { return a.Field == failure.Field }); at >= 0 {
			err = &editing.FieldError{Field: typed[at].Field, Err: failure.Err}
		}
	}
	return proposal, err
}

// commonForm lists the fields that all the guests have, except those that must be unique.
func commonForm(editor editing.Editor, guests []model.Guest) (editing.Form, error) {
	var common []editing.FormField
	for i, guest := range guests {
		form, err := editor.Form(guest.Address)
		if err != nil {
			return editing.Form{}, err
		}
		if i == 0 {
			common = slices.DeleteFunc(form.Fields, func(f editing.FormField) bool {
				return row{FormField: f}.isHeading() || slices.Contains([]model.Fact{model.FactName, model.FactVMID, model.FactIP}, f.Fact)
			})
		} else {
			common = intersect(common, form.Fields)
		}
	}
	var fields []editing.FormField
	for _, field := range common {
		field.Label, field.Depth, field.Attributes = field.Path, 0, nil
		if field.Kind != editing.ListField {
			fields = append(fields, field)
			continue
		}
		for _, line := range [][2]string{{appendSuffix, "add"}, {dropSuffix, "remove"}} {
			fields = append(fields, editing.FormField{
				Path: field.Path + line[0], Label: field.Path + ": " + line[1], Kind: field.Kind, Help: field.Help,
				Subject: field.Subject, Sensitive: field.Sensitive, Section: field.Section, Risky: field.Risky,
			})
		}
	}
	return editing.Form{Fields: fields}, nil
}

// intersect matches fields by path, or else by fact, because a VM and a container may name a field differently.
func intersect(common, fields []editing.FormField) (kept []editing.FormField) {
	for _, field := range common {
		at := slices.IndexFunc(fields, func(other editing.FormField) bool { return other.Path == field.Path && other.Kind == field.Kind })
		if at < 0 && field.Fact != "" {
			at = slices.IndexFunc(fields, func(other editing.FormField) bool { return other.Fact == field.Fact })
			field.Path = string(field.Fact)
		}
		if at < 0 {
			continue
		}
		other := fields[at]
		if other.Text != field.Text || other.Unit != field.Unit {
			field.Text, field.Unknown, field.Written, field.Required = "", differs, false, false
		}
		if other.Source != field.Source || other.Expression != field.Expression {
			field.Source, field.Expression, field.SharedWith, field.OnlyShared = "", "", nil, false
		}
		kept = append(kept, field)
	}
	return kept
}

// differs is a field's Unknown when the guests of a bulk edit have different values.
const differs = "it differs from guest to guest"
