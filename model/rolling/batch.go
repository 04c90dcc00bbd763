package rolling

import (
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/tfaddr"
)

// Stage says what a batch is for.
type Stage string

// The stages, in their order, as written in the journal.
const (
	// Moves records the moved blocks in the state. Until then, Terraform refuses any target that leaves one out.
	Moves Stage = "moves"
	// Quiet is the work that takes no guest down, and Guests a batch that does.
	Quiet  Stage = "quiet"
	Guests Stage = "guests"
	// Rest is the whole plan at the end.
	Rest Stage = "rest"
)

// Batch is the next plan to make.
type Batch struct {
	Stage Stage
	Units []Unit
	// Options has no targets for a whole plan.
	Options model.PlanOptions
	// Parallelism limits Terraform's operations at once, or is 0.
	Parallelism int
}

// Next returns the batch whose turn it is.
func (r *Roll) Next() Batch {
	var moves, replace []string
	for _, item := range r.Left {
		if item.MovedFrom != "" {
			moves = append(moves, item.MovedFrom, item.Address)
		}
		// A trigger fires only in the plan that replaces it, and an unknown value may turn out unchanged.
		if item.Replaces() {
			replace = append(replace, item.Address)
		}
	}
	batch := Batch{Stage: Rest, Options: model.PlanOptions{Replace: replace}}
	switch {
	case len(r.Queue)+len(r.Quiet)+len(r.Needed) == 0:
		batch.Options.Targets = r.Remainder
		// Only a whole plan removes a guest's dependents before the guest, so the limit is left to Terraform.
		if len(r.Leaving()) > r.Size {
			batch.Parallelism = r.Size
		}
	case moves != nil:
		return Batch{Stage: Moves, Options: model.PlanOptions{RefreshOnly: true, Targets: moves}}
	case len(r.Quiet) > 0:
		batch.Stage, batch.Options.Targets = Quiet, r.Quiet[0]
	case len(r.Needed) > 0:
		batch.Stage, batch.Units = Guests, r.fill(r.Needed)
	default:
		batch.Stage, batch.Units = Guests, r.fill(r.Queue)
	}
	for _, unit := range batch.Units {
		batch.Options.Targets = append(batch.Options.Targets, unit.Addresses...)
	}
	return batch
}

// fill takes the first unit, and as many more as leave every group in service.
func (r *Roll) fill(queue []Unit) []Unit {
	units, down := []Unit{queue[0]}, slices.Clone(queue[0].Down)
	for _, unit := range queue[1:] {
		if len(down) >= r.Size {
			break
		}
		more := slices.Concat(down, unit.Down)
		breaks := func(tier review.Tier) bool {
			within := func(guests []string) int {
				return len(lists.Keep(guests, func(guest string) bool { return slices.Contains(tier.Running, guest) }))
			}
			return within(unit.Down) > 0 && within(down) > 0 && tier.FailsWithout(within(more))
		}
		if len(more) <= r.Size && !slices.ContainsFunc(r.Tiers, breaks) {
			units, down = append(units, unit), more
		}
	}
	return units
}

// Forecast returns the batches that are still to take guests down. Dependencies can change their order.
func (r *Roll) Forecast() (batches [][]Unit) {
	for queue := slices.Clone(r.Queue); len(queue) > 0; {
		units := r.fill(queue)
		batches = append(batches, units)
		queue = slices.DeleteFunc(queue, func(unit Unit) bool { return containsAddress(units, unit.Addresses[0]) })
	}
	return batches
}

func containsAddress(units []Unit, address string) bool {
	return slices.ContainsFunc(units, func(unit Unit) bool { return slices.Contains(unit.Addresses, address) })
}

// Admit reports whether the plan of a batch may be applied. A target pulls in all that it depends on, so a plan can take
// down more than the batch: Admit then changes what Next returns. The error is an *Unreviewed.
func (r *Roll) Admit(batch Batch, planned []review.Resource) (bool, error) {
	if batch.Stage == Rest && r.Repeats == nil && r.excludeRepeats(planned) {
		return false, nil
	}
	items, err := r.prove(planned)
	if err != nil {
		return false, err
	}
	var others []Unit
	for _, item := range items {
		unit, queued := r.unitOf(item)
		if len(item.Down) > 0 && slices.Contains(r.Targeted, item.Address) {
			return false, &Unreviewed{[]string{item.Name + " would go down now, though its own batch did not change it"}}
		}
		// Guests that stay down belong in the last stage.
		if (queued || len(item.Down) > 0 && batch.Stage != Rest) &&
			!containsAddress(batch.Units, item.Address) && !containsAddress(others, item.Address) {
			others = append(others, unit)
		}
	}
	switch {
	case others == nil:
		return true, nil
	case batch.Stage == Quiet:
		r.postponeQuiet()
	default:
		r.Needed = others
	}
	return false, nil
}

// excludeRepeats records the updates that were already applied, if the plan has no other unreviewed changes, and reports
// whether it did.
func (r *Roll) excludeRepeats(planned []review.Resource) bool {
	var repeats, remainder []string
	var others []review.Resource
	for _, resource := range planned {
		if slices.Equal(resource.Actions, []string{"update"}) && slices.Contains(r.Applied, resource.Address) {
			repeats = append(repeats, resource.Address)
		} else {
			others, remainder = append(others, resource), append(remainder, resource.Address)
		}
	}
	if _, err := r.prove(others); err != nil || repeats == nil {
		return false
	}
	r.Repeats, r.Remainder = repeats, remainder
	return true
}

// OnlyRepeats reports whether the whole plan held nothing but repeats, so that there is no last plan to apply.
func (r *Roll) OnlyRepeats() bool { return r.Repeats != nil && r.Remainder == nil }

func (r *Roll) unitOf(item Item) (_ Unit, queued bool) {
	for _, unit := range r.Queue {
		if slices.Contains(unit.Addresses, item.Address) {
			return unit, true
		}
	}
	return item.unit(), false
}

// postponeQuiet splits quiet work of which some depends on a guest's downtime. One block that does waits for the last
// stage, except for the guests that it starts: they join the queue, to be up before any guest goes for good.
func (r *Roll) postponeQuiet() {
	blocks, addresses := map[string][]string{}, r.Quiet[0]
	for _, address := range addresses {
		blocks[tfaddr.Block(address)] = append(blocks[tfaddr.Block(address)], address)
	}
	if r.Quiet = r.Quiet[1:]; len(blocks) > 1 {
		for _, block := range slices.Backward(slices.Sorted(maps.Keys(blocks))) {
			r.Quiet = slices.Insert(r.Quiet, 0, blocks[block])
		}
		return
	}
	for _, item := range r.Left {
		if item.Starts && slices.Contains(addresses, item.Address) {
			r.Queue = append(r.Queue, item.unit())
		}
	}
}

// Leaving returns the changes that take running guests down for good. They are in the last plan.
func (r *Roll) Leaving() []Item {
	return lists.Keep(r.Left, func(item Item) bool {
		return len(item.Down) > 0 && !containsAddress(r.Queue, item.Address) && !slices.Contains(r.Targeted, item.Address)
	})
}

// Done records that the admitted plan of a batch has been applied, and returns the addresses whose change is now complete.
func (r *Roll) Done(batch Batch, planned []review.Resource) (complete []string) {
	applied := map[itemKey]bool{}
	for _, resource := range planned {
		applied[keyOf(resource)] = true
	}
	var left []Item
	for _, item := range r.Left {
		// Every apply records every move.
		onlyMoved := item.MovedFrom != "" && slices.Equal(item.Actions, []string{"no-op"})
		if item.MovedFrom = ""; onlyMoved || applied[keyOf(item.Resource)] {
			complete = append(complete, item.Address)
		} else {
			left = append(left, item)
		}
	}
	r.Left, r.Applied, r.Needed = left, append(r.Applied, complete...), nil
	for _, unit := range batch.Units {
		r.Targeted = append(r.Targeted, unit.Addresses...)
	}
	// A guest whose change has vanished has had its turn too.
	r.Queue = slices.DeleteFunc(r.Queue, func(unit Unit) bool { return containsAddress(batch.Units, unit.Addresses[0]) })
	if batch.Stage == Quiet {
		r.Quiet = r.Quiet[1:]
	}
	r.Quiet = lists.Keep(r.Quiet, func(set []string) bool {
		return slices.ContainsFunc(r.Left, func(item Item) bool { return slices.Contains(set, item.Address) })
	})
	return complete
}
