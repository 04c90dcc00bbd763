package applying

import (
	"context"
	"slices"
)

// coverMoves adds both ends of each pending move to the targets, since Terraform refuses a targeted plan that leaves one out.
func (p *Planned) coverMoves(ctx context.Context) {
	if len(p.Options.Targets) == 0 || len(p.Root.Moves()) == 0 {
		return
	}
	state, err := p.terraform.State(ctx)
	if err != nil {
		return // The plan says why the state cannot be read.
	}
	recorded := slices.Clone(state.Others)
	for _, guest := range state.Guests {
		recorded = append(recorded, guest.Resource)
	}
	targets := slices.Clone(p.Options.Targets)
	for _, resource := range recorded {
		if to := p.Root.MovedTo(resource.Address); to != resource.Address {
			targets = append(targets, resource.Address, to)
		}
	}
	slices.Sort(targets)
	p.Options.Targets = slices.Compact(targets)
}
