package editing

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/edit"
)

// solveEach meets the goal of each guest that it can, and leaves the others as they are.
// The guests' attempts are tried side by side, so the number of evaluations does not grow with theirs.
func (d *draft) solveEach(targets []string, plan planner) *draft {
	if len(targets) < 2 {
		if next, err := d.solve(targets, false, plan); err == nil {
			return next
		}
		return d
	}
	goals := map[string]goal{}
	for _, guest := range d.guestsAt(targets) {
		if want, err := plan(d, guest); err == nil {
			want.attempts = slices.DeleteFunc(want.attempts, func(try attempt) bool { return try.outside })
			want.met = want.proof(guest)
			goals[guest.Address] = want
		}
	}
	if next := d.meetSideBySide(goals); next != nil {
		return next
	}
	half := len(targets) / 2
	return d.solveEach(targets[:half], plan).solveEach(targets[half:], plan)
}

// meetSideBySide returns nil when the attempts get in each other's way.
func (d *draft) meetSideBySide(goals map[string]goal) *draft {
	proved := map[string]attempt{}
	for round := 0; ; round++ {
		tries, fresh := maps.Clone(proved), 0
		for address, want := range goals {
			if _, done := proved[address]; !done && round < len(want.attempts) {
				tries[address], fresh = want.attempts[round], fresh+1
			}
		}
		next := d.trying(tries)
		if next == nil {
			return nil
		}
		clear(proved)
		for address, try := range tries {
			if goals[address].met(next) {
				proved[address] = try
			}
		}
		hasMore := func(address string) bool {
			_, done := proved[address]
			return !done && round+1 < len(goals[address].attempts)
		}
		switch {
		case len(proved) == len(tries) && !slices.ContainsFunc(slices.Collect(maps.Keys(goals)), hasMore):
			return next
		case fresh == 0:
			return nil
		}
	}
}

// trying makes an attempt for each of some guests. It returns nil if that loses one of them, or changes another.
func (d *draft) trying(tries map[string]attempt) *draft {
	targets := slices.Sorted(maps.Keys(tries))
	var splices []edit.Splice
	for _, address := range targets {
		splices = append(splices, tries[address].splices...)
	}
	next, err := d.With(splices)
	if err != nil || len(next.guestsAt(targets)) < len(targets) || len(d.sharers(next, targets, "")) > 0 {
		return nil
	}
	return next
}

// assignEach makes each guest's own assignment where it can.
func (d *draft) assignEach(assignments map[string]Assignment) *draft {
	targets := slices.Sorted(maps.Keys(assignments))
	if len(targets) == 1 {
		return d.tryAssigning(targets[0], assignments[targets[0]])
	}
	return d.solveEach(targets, func(d *draft, guest model.Guest) (goal, error) {
		return d.assignmentGoal(guest, assignments[guest.Address])
	})
}

func (d *draft) tryAssigning(address string, assignment Assignment) *draft {
	if next, err := d.assign([]string{address}, assignment); err == nil {
		if _, kept := next.guest(address); kept {
			return next
		}
	}
	return d
}
