// Package remedying turns a remedy that a review offers into an ordinary edit of the user's files.
package remedying

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/config"
	"pvefleet/model/impact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/overview"
)

// Propose returns the edit for one kind of remedy, on one guest or on all that share a cause. It writes nothing.
func Propose(editor editing.Editor, remedies []review.Remedy) (*editing.Proposal, error) {
	switch first := remedies[0]; first.Kind {
	case review.RemedyMove:
		moves := map[string]string{}
		for _, remedy := range remedies {
			maps.Copy(moves, remedy.Moves)
		}
		return editor.Move(moves)
	case review.RemedyAccept:
		return accept(editor, guestRestores(editor.Root, remedies))
	case review.RemedyRevert:
		return revert(editor, remedies)
	case review.RemedyIgnore:
		// ignore_changes applies to a whole resource block, so it covers the other guests of that block.
		return editor.IgnoreChanges(first.Address, first.Paths...)
	default:
		return nil, fmt.Errorf("the remedy %q is not an edit", first.Kind)
	}
}

// accept writes the live values into the files. The editor compares with the state, which does not have
// the drift yet, so the restarts and recreations that it reports for those values are dropped.
func accept(editor editing.Editor, restores []review.Restore) (*editing.Proposal, error) {
	proposal, err := editor.AcceptDrift(restores)
	if err != nil {
		return nil, err
	}
	proposal.Changes = slices.DeleteFunc(proposal.Changes, func(change review.Change) bool {
		return !slices.ContainsFunc(change.Differences, func(d impact.Difference) bool {
			return !slices.ContainsFunc(restores, func(r review.Restore) bool {
				return r.Address == change.Address && attrpath.Overlaps(d.Path, r.Path)
			})
		})
	})
	return proposal, nil
}

// revert undoes the last edit if that edit is the cause, which restores the exact text.
// An earlier or manual edit is reverted by writing the values from the state.
func revert(editor editing.Editor, remedies []review.Remedy) (*editing.Proposal, error) {
	undo, err := editor.Undo()
	if err == nil && slices.ContainsFunc(remedies, func(r review.Remedy) bool { return undoAffects(editor.Root, undo.After, r) }) {
		return undo, nil
	}
	restores := guestRestores(editor.Root, remedies)
	if len(restores) == 0 {
		return nil, model.Errorf(model.ErrRefused, "this is not the last edit that pvefleet saved, and the state does not contain "+
			"the old text of the files. Revert it in your editor or with git restore, and plan again")
	}
	proposal, err := editor.Restore(restores, len(remedies) > 1)
	if _, shared := errors.AsType[*editing.SharedError](err); shared {
		return editor.Restore(restores, true)
	}
	return proposal, err
}

// undoAffects reports whether the undo changes the values that a remedy is about.
func undoAffects(now, undone *config.Root, remedy review.Remedy) bool {
	restores := remedy.Restores
	if len(restores) == 0 {
		restores = []review.Restore{{Address: remedy.Address}}
	}
	return slices.ContainsFunc(restores, func(restore review.Restore) bool {
		return !maps.Equal(overview.ValuesAt(now, restore), overview.ValuesAt(undone, restore))
	})
}

// guestRestores returns each restore once, and only those of guests: a snippet's text does not map to one field.
func guestRestores(root *config.Root, remedies []review.Remedy) (restores []review.Restore) {
	guests, seen := map[string]bool{}, map[[2]string]bool{}
	for _, guest := range root.Guests() {
		guests[guest.Address] = true
	}
	for _, remedy := range remedies {
		for _, restore := range remedy.Restores {
			if key := [2]string{restore.Address, restore.Path}; guests[restore.Address] && !seen[key] {
				restores, seen[key] = append(restores, restore), true
			}
		}
	}
	return restores
}
