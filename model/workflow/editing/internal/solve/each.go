package solve

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
)

// Each meets the goal of each guest that it can, and leaves the others as they are.
// The guests' attempts are tried side by side, so the number of evaluations does not grow with theirs.
func Each(d *draft.Draft, targets []string, plan EditFunc) *draft.Draft {
	if len(targets) < 2 {
		if next, err := All(d, targets, false, plan); err == nil {
			return next
		}
		return d
	}
	goals := map[string]Edit{}
	for _, guest := range d.GuestsAt(targets) {
		if want, err := plan(d, guest); err == nil {
			want.Attempts = slices.DeleteFunc(want.Attempts, func(try Attempt) bool { return try.outside })
			want.Verify = want.verifier(guest)
			goals[guest.Address] = want
		}
	}
	if next := tryTogether(d, goals); next != nil {
		return next
	}
	half := len(targets) / 2
	return Each(Each(d, targets[:half], plan), targets[half:], plan)
}

// tryTogether returns nil when the attempts get in each other's way.
func tryTogether(d *draft.Draft, goals map[string]Edit) *draft.Draft {
	proved := map[string]Attempt{}
	for round := 0; ; round++ {
		tries, fresh := maps.Clone(proved), 0
		for address, want := range goals {
			if _, done := proved[address]; !done && round < len(want.Attempts) {
				tries[address], fresh = want.Attempts[round], fresh+1
			}
		}
		next := withAttempts(d, tries)
		if next == nil {
			return nil
		}
		clear(proved)
		for address, try := range tries {
			if goals[address].Verify(next) {
				proved[address] = try
			}
		}
		hasMore := func(address string) bool {
			_, done := proved[address]
			return !done && round+1 < len(goals[address].Attempts)
		}
		switch {
		case len(proved) == len(tries) && !slices.ContainsFunc(slices.Collect(maps.Keys(goals)), hasMore):
			return next
		case fresh == 0:
			return nil
		}
	}
}

// withAttempts makes an attempt for each of some guests. It returns nil if that loses one of them, or changes another.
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

// AssignEach makes each guest's own assignment where it can.
func AssignEach(d *draft.Draft, assignments map[string]input.Assignment) *draft.Draft {
	targets := slices.Sorted(maps.Keys(assignments))
	if len(targets) == 1 {
		return TryAssign(d, targets[0], assignments[targets[0]])
	}
	return Each(d, targets, func(d *draft.Draft, guest model.Guest) (Edit, error) {
		return AssignmentEdit(d, guest, assignments[guest.Address])
	})
}

func TryAssign(d *draft.Draft, address string, assignment input.Assignment) *draft.Draft {
	if next, err := Assign(d, []string{address}, assignment); err == nil {
		if _, kept := next.Guest(address); kept {
			return next
		}
	}
	return d
}
