package solve

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/wording"
)

// Edit is what one guest should become, with the edits that may bring that about.
type Edit struct {
	// Attempts are in order of preference. With none, the guest is as it should be.
	Attempts []Attempt
	// Verify proves an attempt on the draft that results from it.
	Verify func(after *draft.Draft) bool
	// attribute, if set, is the one in which another guest must change to count as sharing the value.
	attribute string
	// Failure is the error when no attempt succeeds.
	Failure error
	Notes   []model.Finding
}

// Attempt is one candidate edit.
type Attempt struct {
	Splices []edit.Splice
	// place names where it writes, and outside is set when that is not the guest's own entry.
	place   string
	outside bool
	notes   []model.Finding
}

// EditFunc returns the goal for a guest of a draft.
type EditFunc func(d *draft.Draft, guest model.Guest) (Edit, error)

// All meets the goal of each guest. Unless shared is set, it changes that value for no other guest.
func All(d *draft.Draft, targets []string, shared bool, plan EditFunc) (*draft.Draft, error) {
	if len(targets) > 1 {
		if next := Together(d, targets, shared, plan); next != nil {
			return next, nil
		}
	}
	for _, address := range targets {
		guest, found := d.Guest(address)
		if !found {
			continue
		}
		want, err := plan(d, guest)
		if err != nil {
			return nil, err
		}
		if d, err = tryAttempts(d, want, guest, targets, shared); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Together tries every guest's first attempt in one evaluation, which nearly always does. It returns nil if not.
func Together(d *draft.Draft, targets []string, shared bool, plan EditFunc) *draft.Draft {
	var goals []Edit
	var splices []edit.Splice
	var notes []model.Finding
	for _, address := range targets {
		guest, _ := d.Guest(address)
		want, err := plan(d, guest)
		if err != nil || len(want.Attempts) == 0 && want.Failure != nil || len(want.Attempts) > 0 && want.Attempts[0].outside && !shared {
			return nil
		}
		if notes = append(notes, want.Notes...); len(want.Attempts) > 0 {
			want.Verify = want.verifier(guest)
			goals, splices, notes = append(goals, want), append(splices, want.Attempts[0].Splices...), append(notes, want.Attempts[0].notes...)
		}
	}
	next, err := d.With(splices)
	if err != nil || slices.ContainsFunc(goals, func(g Edit) bool { return !g.Verify(next) }) || !shared && len(sharers(d, next, targets, "")) > 0 {
		return nil
	}
	next.AddNotes(notes...)
	return next
}

func tryAttempts(d *draft.Draft, want Edit, guest model.Guest, targets []string, shared bool) (*draft.Draft, error) {
	if len(want.Attempts) == 0 && want.Failure == nil {
		want.Attempts, want.Verify = []Attempt{{}}, func(*draft.Draft) bool { return true }
	}
	var refusal, broken error
	for _, try := range want.Attempts {
		next, err := d.With(try.Splices)
		if broken = cmp.Or(broken, err); err != nil || !want.verifier(guest)(next) {
			continue
		}
		if !shared && (try.outside || len(sharers(d, next, targets, want.attribute)) > 0) {
			refusal = cmp.Or[error](refusal, &SharedError{Guest: wording.Name(guest), Place: try.place, Others: sharers(d, next, []string{guest.Address}, want.attribute)})
			continue
		}
		next.AddNotes(slices.Concat(want.Notes, try.notes)...)
		return next, nil
	}
	return nil, cmp.Or(refusal, broken, want.Failure, errors.New("the files would not give that value, so nothing was changed"))
}

// verifier returns the test of an attempt: it meets the goal, and not by switching something else off.
func (g Edit) verifier(guest model.Guest) func(after *draft.Draft) bool {
	return func(after *draft.Draft) bool { return g.Verify(after) && !dropsOtherBlock(after, guest, g.attribute) }
}

// dropsOtherBlock recognises a switch that gives an attribute its value only by the way,
// as turning cloud-init off does to an agent that follows it.
func dropsOtherBlock(d *draft.Draft, before model.Guest, attribute string) bool {
	after, kept := d.Guest(before.Address)
	if attribute == "" || !kept {
		return false
	}
	blocks := map[string]bool{}
	for path := range after.Attributes {
		block, _, _ := strings.Cut(path, ".")
		blocks[block] = true
	}
	for path := range before.Attributes {
		if block, rest, _ := strings.Cut(path, "."); strings.Contains(rest, ".") && !blocks[block] && !attrpath.Within(attribute, block) {
			return true
		}
	}
	return false
}

// sharers names the other guests that go, or change in the same way as the targets. A guest that only
// follows, as one whose DNS server is a target's address does, shares nothing.
func sharers(d, after *draft.Draft, targets []string, attribute string) (names []string) {
	edited, isTarget := map[string]bool{}, map[string]bool{}
	for _, address := range targets {
		before, _ := d.Guest(address)
		if guest, kept := after.Guest(address); kept && guest.Name == before.Name {
			maps.Copy(edited, changedPatterns(before, guest))
		}
		isTarget[address] = true
	}
	named := sync.OnceValue(func() map[string]bool { return draft.SetOf(namesOf(after.Root.Guests())) })
	for _, before := range d.Root.Guests() {
		if isTarget[before.Address] {
			continue
		}
		guest, kept := after.Guest(before.Address)
		// A template may come and go with the guests on its node.
		shares := !kept && !before.Template && !named()[before.Name]
		if kept && !draft.SameAttributes(before.Attributes, guest.Attributes) {
			for pattern := range changedPatterns(before, guest) {
				shares = shares || edited[pattern] && (attribute == "" || pattern == attrpath.Pattern(attribute))
			}
		}
		if shares {
			names = append(names, wording.Name(before))
		}
	}
	return names
}

func namesOf(guests []model.Guest) (names []string) {
	for i := range guests {
		names = append(names, guests[i].Name)
	}
	return names
}

func changedPatterns(before, after model.Guest) map[string]bool {
	patterns := map[string]bool{}
	for _, side := range []model.Attributes{before.Attributes, after.Attributes} {
		for path := range side {
			if before.Attributes[path] != after.Attributes[path] {
				patterns[attrpath.Pattern(path)] = true
			}
		}
	}
	return patterns
}
