package solve

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
)

// Each makes the edit for every guest that it can, and skips the others.
// It tries all guests together, so the number of evaluations does not grow with the number of guests.
func Each(d *draft.Draft, targets []string, plan EditFunc) *draft.Draft {
	if len(targets) < 2 {
		if next, err := All(d, targets, false, plan); err == nil {
			return next
		}
		return d
	}
	edits := map[string]Edit{}
	for _, guest := range d.GuestsAt(targets) {
		if change, err := plan(d, guest); err == nil {
			change.Attempts = slices.DeleteFunc(change.Attempts, func(try Attempt) bool { return try.outside })
			change.Verify = change.verifier(guest)
			edits[guest.Address] = change
		}
	}
	if next := tryTogether(d, edits); next != nil {
		return next
	}
	half := len(targets) / 2
	return Each(Each(d, targets[:half], plan), targets[half:], plan)
}

// tryTogether returns nil if the attempts conflict.
func tryTogether(d *draft.Draft, edits map[string]Edit) *draft.Draft {
	proved := map[string]Attempt{}
	for round := 0; ; round++ {
		tries, fresh := maps.Clone(proved), 0
		for address, change := range edits {
			if _, done := proved[address]; !done && round < len(change.Attempts) {
				tries[address], fresh = change.Attempts[round], fresh+1
			}
		}
		next := withAttempts(d, tries)
		if next == nil {
			return nil
		}
		clear(proved)
		for address, try := range tries {
			if edits[address].Verify(next) {
				proved[address] = try
			}
		}
		hasMore := func(address string) bool {
			_, done := proved[address]
			return !done && round+1 < len(edits[address].Attempts)
		}
		switch {
		case len(proved) == len(tries) && !slices.ContainsFunc(slices.Collect(maps.Keys(edits)), hasMore):
			return next
		case fresh == 0:
			return nil
		}
	}
}

// withAttempts applies one attempt for each guest. It returns nil if that removes one of them, or changes another guest.
func withAttempts(d *draft.Draft, tries map[string]Attempt) *draft.Draft {
	targets := slices.Sorted(maps.Keys(tries))
	var splices []edit.Splice
	for _, address := range targets {
		splices = append(splices, tries[address].Splices...)
	}
	next, err := d.With(splices)
	if err != nil || len(next.GuestsAt(targets)) < len(targets) || len(sharers(d, next, targets, "")) > 0 {
		return nil
	}
	return next
}

// AssignEach makes a separate assignment for each guest, and skips those that fail.
func AssignEach(d *draft.Draft, assignments map[string]input.Assignment) *draft.Draft {
	targets := slices.Sorted(maps.Keys(assignments))
	if len(targets) == 1 {
		return TryAssign(d, targets[0], assignments[targets[0]])
	}
	return Each(d, targets, func(d *draft.Draft, guest model.Guest) (Edit, error) {
		return AssignmentEdit(d, guest, assignments[guest.Address])
	})
}

// TryAssign makes an assignment. It returns d unchanged if that fails or removes the guest.
func TryAssign(d *draft.Draft, address string, assignment input.Assignment) *draft.Draft {
	if next, err := Assign(d, []string{address}, assignment); err == nil {
		if _, kept := next.Guest(address); kept {
			return next
		}
	}
	return d
}
