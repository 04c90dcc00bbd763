package editing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/tfaddr"
)

// Set proposes new values for fields of one or more guests.
func (e Editor) Set(request SetRequest) (*Proposal, error) {
	guests, err := e.selectGuests(request.Guests, request.Tag)
	if err != nil {
		return nil, err
	}
	d, targets := e.newDraft(), addresses(guests)
	for _, assignment := range request.Assignments {
		before := d
		if d, err = d.assign(targets, assignment); err != nil {
			return nil, err
		}
		targets = before.retarget(d, targets)
	}
	if len(d.changes()) > 0 && !d.differs(e.newDraft()) {
		d.note(model.Finding{Code: "no-effect", Severity: model.Note, Message: "as far as the files show, this changes no resource"})
	}
	summary := fmt.Sprintf("set %s on %s", nameList(assignedFields(request.Assignments)), nameList(labels(guests)))
	return d.propose(editIntent{Kind: kindSet, Summary: summary, Guests: targets, Findings: d.shifts()}), nil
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
		guest, err := e.find(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		choose(guest)
	}
	if len(guests) == 0 {
		return nil, usage("name at least one guest, or a tag")
	}
	return guests, nil
}

// retarget follows the guests to which a field, such as their name or kind, gave another address.
func (d *draft) retarget(after *draft, targets []string) []string {
	kept := slices.DeleteFunc(slices.Clone(targets), func(address string) bool {
		_, found := after.guest(address)
		return !found
	})
	if len(kept) == len(targets) {
		return targets
	}
	for _, guest := range after.root.Guests() {
		if _, existed := d.guest(guest.Address); !existed {
			kept = append(kept, guest.Address)
		}
	}
	return kept
}

// assign makes one assignment to each of the guests.
func (d *draft) assign(targets []string, assignment Assignment) (*draft, error) {
	next, err := d.assignOnce(targets, assignment)
	guest, _ := d.guest(targets[0])
	// An address and its prefix may be two fields, or a variable and the text after it, which one step would overwrite.
	if steps := inSteps(guest, assignment); steps != nil && (err != nil || len(next.notes) > len(d.notes)) {
		if halfway, err := d.assignOnce(targets, steps[0]); err == nil {
			if next, err := halfway.assignOnce(targets, steps[1]); err == nil {
				return next, nil
			}
		}
	}
	if err != nil {
		return nil, &FieldError{Field: assignment.Field, Err: err}
	}
	return next, nil
}

func (d *draft) assignOnce(targets []string, assignment Assignment) (*draft, error) {
	return d.solve(targets, assignment.Shared, func(d *draft, guest model.Guest) (goal, error) {
		return d.assignmentGoal(guest, assignment)
	})
}

// assignmentGoal reads the field's name as the user's file spells it, and failing that as a fact.
func (d *draft) assignmentGoal(guest model.Guest, assignment Assignment) (goal, error) {
	entry, err := d.entry(guest)
	if err != nil {
		return goal{}, err
	}
	fact := model.Fact(strings.ToLower(assignment.Field))
	isFact := slices.Contains(settableFacts, fact)
	fields := follow(nil, entry.Fields, splitPath(assignment.Field))
	if fields == nil && !isFact {
		if fields, err = findField(entry.Fields, assignment.Field); err != nil {
			return goal{}, err
		}
	}
	feeds := d.feeds(guest, entry)
	if isFact && assignment.Operation == Unset && fields == nil {
		fields = fieldFeeding(entry, feeds, guest.FactPath(fact))
	}
	switch {
	case isFact && assignment.Operation == Unset && fields == nil:
		return goal{}, nil
	case isFact && assignment.Operation != Unset && (fields == nil || standsForFact(guest, fact, fields, feeds, assignment.Text)):
		return d.factGoal(guest, fact, assignment)
	case fields == nil:
		return d.newFieldGoal(guest, entry, assignment)
	}
	return d.fieldGoal(guest, entry, fields, meaningOf(guest, fields.last(), feeds[fields.String()]), assignment)
}

// standsForFact reports whether a field that has a fact's name is better reached as the fact: a field
// ip that holds part of an address, when a whole one is typed, or tags that others are joined to.
func standsForFact(guest model.Guest, fact model.Fact, fields route, feeds map[string][]string, text string) bool {
	_, isAddress := addressIn(text)
	if fact == model.FactIP && isAddress && !strings.Contains(text, "=") {
		return slices.Contains(feeds[fields.String()], guest.FactPath(fact)) || !isScalar(fields.last())
	}
	return fact == model.FactTags && slices.Contains(feeds[fields.String()], "tags") ||
		fact != model.FactTags && !isScalar(fields.last()) && !strings.ContainsAny(text, "[{")
}

func fieldFeeding(entry config.Entry, feeds map[string][]string, attribute string) route {
	for _, fields := range leaves(nil, entry.Fields) {
		if slices.Contains(feeds[fields.String()], attribute) && fields.last().Node != nil {
			return fields
		}
	}
	return nil
}

// shifts warns of the guests that an edit moves to another address, where Terraform will take them for another guest.
func (d *draft) shifts() []model.Finding {
	type identity struct{ resourceType, name string }
	// addressOf has "" for a name that several guests have.
	addressOf := make(map[identity]string, len(guestsOf(d.root)))
	for _, guest := range guestsOf(d.root) {
		who := identity{guest.Type, guest.Name}
		if _, repeated := addressOf[who]; repeated {
			guest.Address = ""
		}
		addressOf[who] = guest.Address
	}
	var moves []string
	for _, guest := range guestsOf(d.editor.Root) {
		if to := addressOf[identity{guest.Type, guest.Name}]; guest.Name != "" && to != "" && to != guest.Address {
			moves = append(moves, fmt.Sprintf("%s (%s to %s)", guest.Name, instanceKey(guest.Address), instanceKey(to)))
		}
	}
	if len(moves) == 0 {
		return nil
	}
	return []model.Finding{{
		Code: "guests-shift", Severity: model.Warning,
		Message: "other guests shift to a new address: " + nameList(moves) + ". Terraform goes by address, so it will rebuild each from the guest that was there",
		Fix:     "Key these guests by name with for_each, or move them with terraform state mv before the next apply.",
	}}
}

func instanceKey(address string) string {
	return cmp.Or(tfaddr.LastSuffix(address), address)
}
