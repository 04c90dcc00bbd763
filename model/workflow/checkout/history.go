package checkout

import (
	"context"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/review"
)

// commitsSearched bounds the search for an edit that was committed and never applied. Each costs one evaluation.
const commitsSearched = 10

// trace looks for the commit behind each change. It returns those that somebody else committed, and those that no recent commit
// explains. A change is in neither if it is the user's, or if git cannot see where its values are written.
func (c Checkout) trace(
	ctx context.Context, changes []review.Change, root *config.Root, status Status,
) (byOthers, byNobody []review.Change) {
	if len(changes) == 0 || hidesGuests(root) {
		return nil, nil
	}
	open := c.visibleToGit(ctx, c.notInJournal(changes), root)
	if len(open) == 0 {
		return nil, nil
	}
	commits, err := c.Git.History(ctx, dirsOf(root), commitsSearched)
	if err != nil {
		return nil, nil
	}
	for _, commit := range commits {
		before, err := c.at(ctx, root, status, commit.ID+"^")
		if err != nil {
			continue // It is the first commit, or the root did not evaluate before it.
		}
		differs := touched(before, root)
		open = slices.DeleteFunc(open, func(change review.Change) bool {
			edited := differs[change.Address] && editedSince(before, root, change)
			if edited && !commit.Mine {
				byOthers = append(byOthers, change)
			}
			return edited
		})
		if len(open) == 0 {
			break
		}
	}
	return byOthers, open
}

// notInJournal drops the guests that the user removed with pvefleet, and those of the last edit, which undo can take back.
func (c Checkout) notInJournal(changes []review.Change) []review.Change {
	edited := c.removedHere()
	if edits, _ := c.Edits(); len(edits) > 0 {
		for _, address := range edits[len(edits)-1].Guests {
			edited[address] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change review.Change) bool { return edited[change.Address] })
}

// visibleToGit keeps the changes whose values all come from tracked files. Many keep their fleet in a variable file that git ignores.
func (c Checkout) visibleToGit(ctx context.Context, changes []review.Change, root *config.Root) []review.Change {
	tracked, err := c.Git.Tracked(ctx, dirsOf(root))
	if err != nil {
		return nil
	}
	untracked := func(file string) bool { return !slices.Contains(tracked, file) }
	// A guest that is not declared has no values to follow, so the files that declare the others stand in.
	fleetFiles := root.VarFiles()
	if guests := root.Guests(); len(guests) > 0 {
		fleetFiles = nil
		for _, guest := range guests {
			fleetFiles = append(fleetFiles, guest.Location.File)
		}
	}
	fleetUnseen := slices.ContainsFunc(slices.Compact(fleetFiles), untracked)
	return slices.DeleteFunc(changes, func(change review.Change) bool {
		return fleetUnseen || slices.ContainsFunc(restoresOf(change), func(restore review.Restore) bool {
			return slices.ContainsFunc(root.Origins(restore.Address, restore.Path), func(o config.Origin) bool { return untracked(o.File) })
		})
	})
}

func restoresOf(change review.Change) []review.Restore {
	return change.Remedies[slices.IndexFunc(change.Remedies, isRevert)].Restores
}

// editedSince tells an edit of what the plan changes from an earlier edit of the same guest.
func editedSince(before, now *config.Root, change review.Change) bool {
	restores := restoresOf(change)
	return len(restores) == 0 || slices.ContainsFunc(restores, func(restore review.Restore) bool {
		old := valuesAt(before, restore)
		return old != nil && !maps.Equal(old, valuesAt(now, restore))
	})
}

// valuesAt returns nil for a resource that is not declared.
func valuesAt(root *config.Root, restore review.Restore) model.Attributes {
	type key struct{}
	resources := config.Remember(root, key{}, func() map[string]model.Attributes {
		resources := map[string]model.Attributes{}
		for _, resource := range root.Resources() {
			resources[resource.Address] = resource.Attributes
		}
		return resources
	})
	values := maps.Clone(resources[restore.Address])
	maps.DeleteFunc(values, func(path string, _ model.Value) bool { return !attrpath.Within(path, restore.Path) })
	return values
}
