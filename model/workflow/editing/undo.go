package editing

import (
	"errors"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/refactoring"
)

// ErrNothingToUndo means that the undo journal is empty.
var ErrNothingToUndo = errors.New("there is no edit to undo")

// undoer undoes one kind of edit. Restoring the old text is not always enough, because the edit may have been applied.
type undoer func(d *draft.Draft, last journal.Edit) (*draft.Draft, editIntent, error)

// undoerOf returns the undoer for a kind of edit.
func undoerOf(kind editKind) undoer {
	switch kind {
	case kindRename:
		return undoRename
	case kindAdopt:
		return undoAdoption
	case kindDrain:
		return undoDrain
	case kindRelease:
		return undoRelease
	}
	return undoByText
}

func undoByText(d *draft.Draft, last journal.Edit) (*draft.Draft, editIntent, error) {
	reverted, err := reverted(d, last)
	if err == nil {
		reverted, err = refactoring.DeleteLeftovers(reverted)
	}
	if err != nil {
		return nil, editIntent{}, err
	}
	return reverted, editIntent{Findings: reverted.ShiftWarnings()}, nil
}

// Undo proposes to undo the last saved edit. The guardrails warn but do not block, because the files were this way before.
// An undoer's own blocker still blocks, and so does a deleted prevent_destroy.
func (e Editor) Undo() (*Proposal, error) {
	last, err := e.lastEdit()
	if err != nil {
		return nil, err
	}
	d, intent, err := undoerOf(editKind(last.Kind))(e.newDraft(), last)
	if err != nil {
		return nil, err
	}
	own := intent.Findings
	intent.Kind, intent.Summary, intent.Findings = kindUndo, "undo: "+last.Summary, nil
	for _, reversal := range last.Files {
		if reversal.Restored(d.Files[reversal.File].After) {
			intent.Verbatim = append(intent.Verbatim, reversal.File)
		}
	}
	proposal := propose(d, intent)
	proposal.blockersToWarnings()
	proposal.Findings, proposal.undoes = append(own, proposal.Findings...), &last
	return proposal, nil
}

// blockersToWarnings leaves only a deleted prevent_destroy as a blocker.
func (p *Proposal) blockersToWarnings() {
	lists := [][]model.Finding{p.Findings}
	for _, change := range p.Changes {
		lists = append(lists, change.Findings)
	}
	for _, findings := range lists {
		for i, finding := range findings {
			if finding.Severity == model.Blocker && finding.Code != codeGuardDeleted {
				findings[i].Severity = model.Warning
			}
		}
	}
}

// Discard proposes to forget the last edit without changing the files, so that the edit before it can be undone.
func (e Editor) Discard() (*Proposal, error) {
	last, err := e.lastEdit()
	if err != nil {
		return nil, err
	}
	proposal := propose(e.newDraft(), editIntent{Kind: kindUndo, Summary: "forget: " + last.Summary})
	proposal.undoes = &last
	return proposal, nil
}

// lastEdit returns the edit that Undo would undo, or ErrNothingToUndo.
func (e Editor) lastEdit() (journal.Edit, error) {
	edits, err := e.Folder.Edits()
	if err != nil {
		return journal.Edit{}, err
	}
	if len(edits) == 0 {
		return journal.Edit{}, ErrNothingToUndo
	}
	return edits[len(edits)-1], nil
}

// reverted returns the draft with an edit's old text restored. Later changes to other lines stay.
func reverted(d *draft.Draft, last journal.Edit) (*draft.Draft, error) {
	overtaken := func(cause error) error {
		return model.Errorf(model.ErrRefused, "cannot undo %q: %w. Fix it by hand, then run pvefleet undo --discard to reach the edits before it",
			last.Summary, cause)
	}
	contents, changedSince := map[string][]byte{}, ""
	for _, reversal := range last.Files {
		current, err := d.Source(reversal.File)
		if err != nil {
			return nil, err
		}
		if contents[reversal.File], err = reversal.Revert(current); err != nil {
			return nil, overtaken(err)
		}
		if !reversal.Untouched(current) {
			changedSince = reversal.File
		}
	}
	next, err := d.WithFiles(contents)
	if err != nil {
		return nil, overtaken(err)
	}
	if changedSince != "" && changesWrongGuests(last, draft.ChangedGuests(d.Root, next.Root)) {
		return nil, overtaken(fmt.Errorf("%s %w", changedSince, journal.ErrOvertaken))
	}
	for _, change := range next.Changes() {
		if !slices.Contains(d.Root.Files(), change.File) && !slices.Contains(next.Root.Files(), change.File) {
			next.AddNotes(model.Finding{
				Code: "file-not-read", Severity: model.Warning,
				Message: change.File + " is not loaded with the current options, so the undo's effect on its guests is not shown",
				Fix:     "Pass the --var-file that the edit was made with.",
			})
		}
	}
	return next, nil
}

// changesWrongGuests reports whether an undo would change the wrong guests: lines repeat, and may match in another guest's entry.
// It allows for a value that more guests have shared since it was set.
func changesWrongGuests(last journal.Edit, changed []string) bool {
	others := slices.DeleteFunc(slices.Clone(changed), func(address string) bool { return slices.Contains(last.Guests, address) })
	if editKind(last.Kind) == kindSet {
		return len(last.Guests) > 0 && len(others) > 0 && len(others) == len(changed)
	}
	return len(others) > 0
}
