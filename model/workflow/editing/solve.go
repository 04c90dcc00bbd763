package editing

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
)

// goal is what one guest should become, with the edits that may bring that about.
type goal struct {
	// attempts are in order of preference. With none, the guest is as it should be.
	attempts []attempt
	// met proves an attempt on the draft that results from it.
	met func(after *draft) bool
	// attribute, if set, is the one in which another guest must change to count as sharing the value.
	attribute string
	// failure is the error when no attempt succeeds.
	failure error
	notes   []model.Finding
}

// attempt is one candidate edit.
type attempt struct {
	splices []edit.Splice
	// place names where it writes, and outside is set when that is not the guest's own entry.
	place   string
	outside bool
	notes   []model.Finding
}

// planner returns the goal for a guest of a draft.
type planner func(d *draft, guest model.Guest) (goal, error)

// solve meets the goal of each guest. Unless shared is set, it changes that value for no other guest.
func (d *draft) solve(targets []string, shared bool, plan planner) (*draft, error) {
	if len(targets) > 1 {
		if next := d.solveAtOnce(targets, shared, plan); next != nil {
			return next, nil
		}
	}
	for _, address := range targets {
		guest, found := d.guest(address)
		if !found {
			continue
		}
		want, err := plan(d, guest)
		if err != nil {
			return nil, err
		}
		if d, err = d.meet(want, guest, targets, shared); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// solveAtOnce tries every guest's first attempt in one evaluation, which nearly always does. It returns nil if not.
func (d *draft) solveAtOnce(targets []string, shared bool, plan planner) *draft {
	var goals []goal
	var splices []edit.Splice
	var notes []model.Finding
	for _, address := range targets {
		guest, _ := d.guest(address)
		want, err := plan(d, guest)
		if err != nil || len(want.attempts) == 0 && want.failure != nil || len(want.attempts) > 0 && want.attempts[0].outside && !shared {
			return nil
		}
		if notes = append(notes, want.notes...); len(want.attempts) > 0 {
			want.met = want.proof(guest)
			goals, splices, notes = append(goals, want), append(splices, want.attempts[0].splices...), append(notes, want.attempts[0].notes...)
		}
	}
	next, err := d.With(splices)
	if err != nil || slices.ContainsFunc(goals, func(g goal) bool { return !g.met(next) }) || !shared && len(d.sharers(next, targets, "")) > 0 {
		return nil
	}
	next.note(notes...)
	return next
}

func (d *draft) meet(want goal, guest model.Guest, targets []string, shared bool) (*draft, error) {
	if len(want.attempts) == 0 && want.failure == nil {
		want.attempts, want.met = []attempt{{}}, func(*draft) bool { return true }
	}
	var refusal, broken error
	for _, try := range want.attempts {
		next, err := d.With(try.splices)
		if broken = cmp.Or(broken, err); err != nil || !want.proof(guest)(next) {
			continue
		}
		if !shared && (try.outside || len(d.sharers(next, targets, want.attribute)) > 0) {
			refusal = cmp.Or[error](refusal, &SharedError{Guest: label(guest), Place: try.place, Others: d.sharers(next, []string{guest.Address}, want.attribute)})
			continue
		}
		next.note(slices.Concat(want.notes, try.notes)...)
		return next, nil
	}
	return nil, cmp.Or(refusal, broken, want.failure, errors.New("the files would not give that value, so nothing was changed"))
}

// proof returns the test of an attempt: it meets the goal, and not by switching something else off.
func (g goal) proof(guest model.Guest) func(after *draft) bool {
	return func(after *draft) bool { return g.met(after) && !after.dropsOtherBlock(guest, g.attribute) }
}

// dropsOtherBlock recognises a switch that gives an attribute its value only by the way,
// as turning cloud-init off does to an agent that follows it.
func (d *draft) dropsOtherBlock(before model.Guest, attribute string) bool {
	after, kept := d.guest(before.Address)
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
func (d *draft) sharers(after *draft, targets []string, attribute string) (names []string) {
	edited, isTarget := map[string]bool{}, map[string]bool{}
	for _, address := range targets {
		before, _ := d.guest(address)
		if guest, kept := after.guest(address); kept && guest.Name == before.Name {
			maps.Copy(edited, changedPatterns(before, guest))
		}
		isTarget[address] = true
	}
	named := sync.OnceValue(func() map[string]bool { return setOf(namesOf(after.root.Guests())) })
	for _, before := range d.root.Guests() {
		if isTarget[before.Address] {
			continue
		}
		guest, kept := after.guest(before.Address)
		// A template may come and go with the guests on its node.
		shares := !kept && !before.Template && !named()[before.Name]
		if kept && !sameAttributes(before.Attributes, guest.Attributes) {
			for pattern := range changedPatterns(before, guest) {
				shares = shares || edited[pattern] && (attribute == "" || pattern == attrpath.Pattern(attribute))
			}
		}
		if shares {
			names = append(names, label(before))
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
