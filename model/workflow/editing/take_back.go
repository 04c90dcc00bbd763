package editing

import (
	"slices"

	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/wording"
)

// mostTakenBack limits the search, because each edit that is tried costs an evaluation of the root.
const mostTakenBack = 30

// TakeBack proposes to undo only the saved edits that bring the files closer to a goal. distance is 0 at the goal.
// It fails with ErrNothingToUndo if no edit helps.
func (e Editor) TakeBack(distance func(*config.Root) int) (*Proposal, error) {
	edits, err := e.Folder.Edits()
	if err != nil {
		return nil, err
	}
	d, left := e.newDraft(), distance(e.Root)
	var taken []journal.Edit
	var summaries []string
	for _, edit := range slices.Backward(edits[max(len(edits)-mostTakenBack, 0):]) {
		// These change addresses in the state, which restoring the old text does not undo.
		if left == 0 || slices.Contains([]editKind{kindRename, kindAdopt, kindRelease}, editKind(edit.Kind)) {
			continue
		}
		if next, err := reverted(d, edit); err == nil && distance(next.Root) < left {
			d, left, taken, summaries = next, distance(next.Root), append(taken, edit), append(summaries, edit.Summary)
		}
	}
	switch {
	case len(taken) == 0:
		return nil, ErrNothingToUndo
	case len(taken) == 1 && taken[0].Time.Equal(edits[len(edits)-1].Time):
		return e.Undo()
	}
	if d, err = refactoring.DeleteLeftovers(d); err != nil {
		return nil, err
	}
	proposal := propose(d, editIntent{Kind: kindUndo, Summary: "undo: " + wording.List(summaries), Findings: d.ShiftWarnings()})
	proposal.blockersToWarnings()
	return proposal, nil
}
