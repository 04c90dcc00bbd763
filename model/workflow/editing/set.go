package editing

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Set proposes new values for fields of one or more guests.
func (e Editor) Set(request SetRequest) (*Proposal, error) {
	guests, err := e.selectGuests(request.Guests, request.Tag)
	if err != nil {
		return nil, err
	}
	d, targets := e.newDraft(), draft.Addresses(guests)
	for _, assignment := range internalAssignments(request.Assignments) {
		before := d
		if d, err = solve.Assign(d, targets, assignment); err != nil {
			return nil, publicError(err)
		}
		targets = retarget(before, d, targets)
	}
	if len(d.Changes()) > 0 && !d.Differs(e.newDraft()) {
		d.AddNotes(model.Finding{Code: "no-effect", Severity: model.Note, Message: "judging by the files, this changes no resource"})
	}
	summary := fmt.Sprintf("set %s on %s", wording.List(assignedFields(request.Assignments)), wording.Guests(guests))
	return propose(d, editIntent{Kind: kindSet, Summary: summary, Guests: targets, Findings: d.ShiftWarnings()}), nil
}

func assignedFields(assignments []Assignment) (fields []string) {
	for _, assignment := range assignments {
		if !slices.Contains(fields, assignment.Field) {
			fields = append(fields, assignment.Field)
		}
	}
	return fields
}

func (e Editor) selectGuests(names []string, tag string) ([]model.Guest, error) {
	var guests []model.Guest
	chosen := map[string]bool{}
	choose := func(guest model.Guest) {
		if !chosen[guest.Address] {
			guests, chosen[guest.Address] = append(guests, guest), true
		}
	}
	if tag = strings.ToLower(strings.TrimSpace(tag)); tag != "" {
		for _, guest := range e.Root.Guests() {
			if slices.Contains(model.CanonicalTags(guest.Tags), tag) {
				choose(guest)
			}
		}
		if len(guests) == 0 {
			return nil, fmt.Errorf("no declared guest has the tag %q: see the tags with pvefleet list", tag)
		}
	}
	for _, name := range names {
		guest, err := e.base().Find(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		choose(guest)
	}
	if len(guests) == 0 {
		return nil, wording.Usagef("name at least one guest, or a tag")
	}
	return guests, nil
}

// retarget returns the new addresses of guests that moved because a field such as their name or kind changed.
func retarget(d, after *draft.Draft, targets []string) []string {
	kept := slices.DeleteFunc(slices.Clone(targets), func(address string) bool {
		_, found := after.Guest(address)
		return !found
	})
	if len(kept) == len(targets) {
		return targets
	}
	for _, guest := range after.Root.Guests() {
		if _, existed := d.Guest(guest.Address); !existed {
			kept = append(kept, guest.Address)
		}
	}
	return kept
}

// SetVariables proposes new values for the root's input variables. A field starts with a variable's name.
func (e Editor) SetVariables(assignments []Assignment) (*Proposal, error) {
	d := e.newDraft()
	for _, assignment := range internalAssignments(assignments) {
		var err error
		if d, err = solve.AssignVariable(d, assignment); err != nil {
			return nil, &FieldError{Field: assignment.Field, Err: publicError(err)}
		}
	}
	summary := "set the variable " + wording.List(assignedFields(assignments))
	return propose(d, editIntent{Kind: kindSet, Summary: summary, Findings: d.ShiftWarnings()}), nil
}
