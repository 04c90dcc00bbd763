package applying

import (
	"context"
	"slices"

	"pvefleet/model/lists"
)

// targetMoves adds both ends of each pending move to the targets, since Terraform refuses a targeted plan that leaves one out.
func (p *Planned) targetMoves(ctx context.Context) {
	if len(p.Options.Targets) == 0 || len(p.Root.Moves()) == 0 {
		return
	}
	state, err := p.terraform.State(ctx)
	if err != nil {
		return // The plan reports why the state cannot be read.
	}
	targets := slices.Clone(p.Options.Targets)
	for _, resource := range allResources(state) {
		if to := p.Root.MovedTo(resource.Address); to != resource.Address {
			targets = append(targets, resource.Address, to)
		}
	}
	p.Options.Targets = lists.SortedSet(targets)
}
