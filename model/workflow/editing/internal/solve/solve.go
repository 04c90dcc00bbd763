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
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
)

// Edit is a change to one guest: the candidate edits, and the test that proves one of them worked.
type Edit struct {
	// Attempts are in order of preference. With none, the guest needs no change.
	Attempts []Attempt
	// Verify checks the draft that an attempt produces.
	Verify func(after *draft.Draft) bool
	// attribute, if set, must change in another guest for that guest to count as sharing the value.
	attribute string
	// selectors, if set, returns the guest's own fields that choose the value from a table.
	selectors func() []string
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

// EditFunc returns the Edit for one guest of a draft.
type EditFunc func(d *draft.Draft, guest model.Guest) (Edit, error)

// All makes the edit for each guest. Unless shared is set, it does not change the value for any other guest.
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
		change, err := plan(d, guest)
		if err != nil {
			return nil, err
		}
		if d, err = tryAttempts(d, change, guest, targets, shared); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// Together tries the first attempt of every guest in one evaluation, which nearly always works. It returns nil if it does not.
func Together(d *draft.Draft, targets []string, shared bool, plan EditFunc) *draft.Draft {
	var edits []Edit
	var splices []edit.Splice
	var notes []model.Finding
	for _, address := range targets {
		guest, _ := d.Guest(address)
		change, err := plan(d, guest)
		if err != nil || len(change.Attempts) == 0 && change.Failure != nil || len(change.Attempts) > 0 && change.Attempts[0].outside && !shared {
			return nil
		}
		if notes = append(notes, change.Notes...); len(change.Attempts) > 0 {
			change.Verify = change.verifier(guest)
			edits, splices, notes = append(edits, change), append(splices, change.Attempts[0].Splices...), append(notes, change.Attempts[0].notes...)
		}
	}
	next, err := d.With(splices)
	fails := func(g Edit) bool { return !g.Verify(next) }
	if err != nil || slices.ContainsFunc(edits, fails) || !shared && len(sharers(d, next, targets, "")) > 0 {
		return nil
	}
	next.AddNotes(notes...)
	return next
}

func tryAttempts(d *draft.Draft, change Edit, guest model.Guest, targets []string, shared bool) (*draft.Draft, error) {
	if len(change.Attempts) == 0 && change.Failure == nil {
		change.Attempts, change.Verify = []Attempt{{}}, func(*draft.Draft) bool { return true }
	}
	var refusal, broken error
	for _, try := range change.Attempts {
		next, err := d.With(try.Splices)
		if !try.outside {
			// Outside the entry, a broken root only shows that the guess was wrong.
			broken = cmp.Or(broken, err)
		}
		if err != nil || !change.verifier(guest)(next) {
			continue
		}
		if !shared && (try.outside || len(sharers(d, next, targets, change.attribute)) > 0) {
			others := sharers(d, next, []string{guest.Address}, change.attribute)
			sharing := &SharedError{Guest: guest.Label(), Place: try.place, Others: others}
			if change.selectors != nil {
				sharing.Selectors = change.selectors()
			}
			refusal = cmp.Or[error](refusal, sharing)
			continue
		}
		next.AddNotes(slices.Concat(change.Notes, try.notes)...)
		return next, nil
	}
	return nil, cmp.Or(refusal, broken, change.Failure, errors.New("no edit of the files produces that value, so nothing was changed"))
}

// verifier returns the test for an attempt: it must set the value, and not by switching something else off.
func (g Edit) verifier(guest model.Guest) func(after *draft.Draft) bool {
	return func(after *draft.Draft) bool { return g.Verify(after) && !dropsOtherBlock(after, guest, g.attribute) }
}

// dropsOtherBlock detects a switch that sets an attribute only as a side effect.
// For example, turning cloud-init off may also turn the agent off.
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

// sharers returns the names of the other guests that disappear, or change in the same way as the targets.
// A guest that only refers to a target, such as by using its address as DNS server, does not count.
func sharers(d, after *draft.Draft, targets []string, attribute string) (names []string) {
	edited, isTarget := map[string]bool{}, map[string]bool{}
	for _, address := range targets {
		before, _ := d.Guest(address)
		if guest, kept := after.Guest(address); kept && guest.Name == before.Name {
			maps.Copy(edited, changedPatterns(before, guest))
		}
		isTarget[address] = true
	}
	named := sync.OnceValue(func() map[string]bool { return lists.Set(namesOf(after.Root.Guests())) })
	for _, before := range draft.GuestsOf(d.Root) {
		if isTarget[before.Address] {
			continue
		}
		guest, kept := after.Guest(before.Address)
		// A template may be added or removed with the guests on its node.
		shares := !kept && !before.Template && !named()[before.Name]
		if kept && !before.Attributes.Equal(guest.Attributes) {
			for pattern := range changedPatterns(before, guest) {
				shares = shares || edited[pattern] && (attribute == "" || pattern == attrpath.Pattern(attribute))
			}
		}
		if shares {
			names = append(names, before.Label())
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
