package checkout

import (
	"context"
	"maps"
	"slices"

	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/workflow/overview"
)

// commitsSearched bounds the search for an edit that was committed and never applied. Each costs one evaluation.
const commitsSearched = 10

// trace finds the commit behind each change. It returns the changes that someone else committed, and the changes that no
// recent commit explains. It omits the user's own changes, and changes whose values are in untracked files.
func (c Checkout) trace(
	ctx context.Context, changes []review.Change, root *config.Root, status Status,
) (byOthers, unexplained []review.Change) {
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

// notInJournal drops guests that the user removed with pvefleet, and guests in the last edit, which undo can revert.
func (c Checkout) notInJournal(changes []review.Change) []review.Change {
	edited := c.removedHere()
	if edits, _ := c.Edits(); len(edits) > 0 {
		for _, address := range edits[len(edits)-1].Guests {
			edited[address] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(changes), func(change review.Change) bool { return edited[change.Address] })
}

// visibleToGit keeps the changes whose values all come from tracked files. Many fleets are in a git-ignored variable file.
func (c Checkout) visibleToGit(ctx context.Context, changes []review.Change, root *config.Root) []review.Change {
	tracked, err := c.Git.Tracked(ctx, dirsOf(root))
	if err != nil {
		return nil
	}
	untracked := func(file string) bool { return !slices.Contains(tracked, file) }
	// A guest that is not declared has no values to follow, so use the files that declare the other guests.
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
	revert, _ := lists.Find(change.Remedies, isRevert)
	return revert.Restores
}

// editedSince reports whether the values that the plan changes were edited, not just other values of the guest.
func editedSince(before, now *config.Root, change review.Change) bool {
	restores := restoresOf(change)
	return len(restores) == 0 || slices.ContainsFunc(restores, func(restore review.Restore) bool {
		old := overview.ValuesAt(before, restore)
		return old != nil && !maps.Equal(old, overview.ValuesAt(now, restore))
	})
}
