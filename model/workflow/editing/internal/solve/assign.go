package solve

import (
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/lookup"
)

// Assign makes one assignment to each of the guests.
func Assign(d *draft.Draft, targets []string, assignment input.Assignment) (*draft.Draft, error) {
	next, err := assignOnce(d, targets, assignment)
	guest, _ := d.Guest(targets[0])
	// An address and its prefix may be two fields, or a variable and the text after it, which one step would overwrite.
	if steps := AddressSteps(guest, assignment); steps != nil && (err != nil || len(next.Notes) > len(d.Notes)) {
		if halfway, err := assignOnce(d, targets, steps[0]); err == nil {
			if next, err := assignOnce(halfway, targets, steps[1]); err == nil {
				return next, nil
			}
		}
	}
	if err != nil {
		return nil, &FieldError{Field: assignment.Field, Err: err}
	}
	return next, nil
}

func assignOnce(d *draft.Draft, targets []string, assignment input.Assignment) (*draft.Draft, error) {
	return All(d, targets, assignment.Shared, func(d *draft.Draft, guest model.Guest) (Edit, error) {
		return AssignmentEdit(d, guest, assignment)
	})
}

// AssignmentEdit looks up the field by the name in the user's file, and then as a fact.
func AssignmentEdit(d *draft.Draft, guest model.Guest, assignment input.Assignment) (Edit, error) {
	entry, err := d.Entry(guest)
	if err != nil {
		return Edit{}, err
	}
	fact := model.Fact(strings.ToLower(assignment.Field))
	isFact := slices.Contains(input.SettableFacts, fact)
	fields := fieldtree.Follow(nil, entry.Fields, fieldtree.SplitPath(assignment.Field))
	if fact == "memory" && fields != nil && !fieldtree.IsScalar(fields.Last()) && assignment.Operation == input.Put &&
		!strings.ContainsAny(assignment.Text, "[{") {
		// A size for a whole memory block can only mean the guest's memory.
		return FactEdit(d, guest, model.FactMemory, assignment)
	}
	if fields == nil && !isFact {
		if fields, err = fieldtree.FindField(entry.Fields, assignment.Field); err != nil {
			return Edit{}, err
		}
	}
	if isFact && fields == nil && assignment.Operation != input.Unset {
		return FactEdit(d, guest, fact, assignment)
	}
	feeds := lookup.Feeds(d, guest, entry)
	if isFact && fields == nil {
		fields = lookup.FieldFeeding(entry, feeds, guest.FactPath(fact))
	}
	switch {
	case isFact && fields == nil:
		return Edit{}, nil
	case isFact && assignment.Operation != input.Unset && isBetterAsFact(guest, fact, fields, feeds, assignment.Text):
		return FactEdit(d, guest, fact, assignment)
	case fields == nil:
		return newFieldEdit(d, guest, entry, assignment)
	}
	return fieldEdit(d, guest, entry, fields, input.UseOf(guest, fields.Last(), feeds[fields.String()]), assignment)
}

// isBetterAsFact reports whether a field with a fact's name should be set as the fact.
// Examples: a field ip with only part of an address when a whole one is typed, or tags that the configuration adds to.
func isBetterAsFact(guest model.Guest, fact model.Fact, fields fieldtree.Path, feeds map[string][]string, text string) bool {
	_, isAddress := iptext.Find(text)
	if fact == model.FactIP && isAddress && !strings.Contains(text, "=") {
		return slices.Contains(feeds[fields.String()], guest.FactPath(fact)) || !fieldtree.IsScalar(fields.Last())
	}
	return fact == model.FactTags && slices.Contains(feeds[fields.String()], "tags") ||
		fact != model.FactTags && !fieldtree.IsScalar(fields.Last()) && !strings.ContainsAny(text, "[{")
}
