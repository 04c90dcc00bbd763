package checkout

import (
	"context"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/overview"
)

// appliedFrom picks the changes that undo what was applied from the default branch, which is trunk's upstream.
// A branch may differ from that one on purpose, as with one branch per environment, so the state must show that it was applied.
func (c Checkout) appliedFrom(
	ctx context.Context, trunk Status, changes []review.Change, root *config.Root,
) ([]review.Change, []model.Finding) {
	// Without the common commit, as in a shallow clone, a removal here looks like an addition there.
	fork, err := c.Git.MergeBase(ctx, trunk.Upstream)
	if err != nil {
		return nil, nil
	}
	theirs, err := c.at(ctx, root, trunk, trunk.Upstream)
	if err != nil {
		return nil, nil
	}
	changes = slices.DeleteFunc(changes, func(change review.Change) bool { return !recordedAs(theirs, root, change) })
	if len(changes) == 0 {
		return nil, nil
	}
	base, err := c.at(ctx, root, trunk, fork)
	if err != nil {
		return nil, nil
	}
	if changes = changedUpstream(changes, root, base, theirs); len(changes) == 0 {
		return nil, nil
	}
	finding := behind(trunk, "which "+describeUpstream(changes, root, theirs))
	finding.Fix = "Merge or rebase onto " + trunk.Upstream + " and plan again, or this plan may undo a teammate's work."
	return changes, []model.Finding{finding}
}

// recordedAs reports whether theirs declares what the change takes out of the state: the whole guest, or a value that root lacks.
func recordedAs(theirs, root *config.Root, change review.Change) bool {
	if change.Impact == impact.Destroy {
		_, found := declared(theirs)[change.Address]
		return found
	}
	return slices.ContainsFunc(restoresOf(change), func(restore review.Restore) bool {
		own := overview.ValuesAt(root, restore)
		for path, value := range overview.ValuesAt(theirs, restore) {
			if value.Text != own.Text(path) && value.Text == restore.Value.Text(path) {
				return true
			}
		}
		return false
	})
}
