package editing

import (
	"errors"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// ErrNothingToUndo says that the journal is empty.
var ErrNothingToUndo = errors.New("there is no edit to undo")

// undoer takes back a kind of edit for which the old text is not always enough, since the edit may
// have been applied. It gets the files as they are, and may call reverted.
type undoer func(d *draft, last journal.Edit) (*draft, editIntent, error)

// undoerOf returns how a kind of edit is taken back.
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

func undoByText(d *draft, last journal.Edit) (*draft, editIntent, error) {
	reverted, err := d.reverted(last)
	if err == nil {
		reverted, err = reverted.retireLeftovers()
	}
	if err != nil {
		return nil, editIntent{}, err
	}
	return reverted, editIntent{Findings: reverted.shifts()}, nil
}

// Undo proposes to take back the last saved edit. The guardrails warn but do not block, as the
// files were this way before; an undoer's own blocker does, and so does a deleted prevent_destroy.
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
		if reversal.Restored(d.files[reversal.File].After) {
			intent.Verbatim = append(intent.Verbatim, reversal.File)
		}
	}
	proposal := d.propose(intent)
	soften(proposal.Findings)
	for _, change := range proposal.Changes {
		soften(change.Findings)
	}
	proposal.Findings, proposal.undoes = append(own, proposal.Findings...), &last
	return proposal, nil
}

func soften(findings []model.Finding) {
	for i := range findings {
		if findings[i].Severity == model.Blocker && findings[i].Code != codeGuardDeleted {
			findings[i].Severity = model.Warning
		}
	}
}

// Discard proposes to forget the last edit and leave the files as they are, so that the one before it can be undone.
func (e Editor) Discard() (*Proposal, error) {
	last, err := e.lastEdit()
	if err != nil {
		return nil, err
	}
	proposal := e.newDraft().propose(editIntent{Kind: kindUndo, Summary: "forget: " + last.Summary})
	proposal.undoes = &last
	return proposal, nil
}

// lastEdit returns the edit that Undo would take back, or ErrNothingToUndo.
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

// reverted returns the draft with the text of an edit put back. Later changes to other lines stay.
func (d *draft) reverted(last journal.Edit) (*draft, error) {
	overtaken := func(cause error) error {
		return model.Errorf(model.ErrRefused, "cannot undo %q: %w. Fix it by hand, then run pvefleet undo --discard to reach the edits before it", last.Summary, cause)
	}
	contents, changedSince := map[string][]byte{}, ""
	for _, reversal := range last.Files {
		current, err := d.source(reversal.File)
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
	next, err := d.withContents(contents)
	if err != nil {
		return nil, overtaken(err)
	}
	if changedSince != "" && strays(last, changedGuests(d.root, next.root)) {
		return nil, overtaken(fmt.Errorf("%s %w", changedSince, journal.ErrOvertaken))
	}
	for _, change := range next.changes() {
		if !slices.Contains(d.root.Files(), change.File) && !slices.Contains(next.root.Files(), change.File) {
			next.note(model.Finding{
				Code: "file-not-read", Severity: model.Warning,
				Message: change.File + " is not read with the present options, so what the undo does to its guests is not shown",
				Fix:     "Pass the --var-file that the edit was made with.",
			})
		}
	}
	return next, nil
}

// strays reports whether an undo would change the wrong guests, as lines repeat and may be found again
// in another's entry. A value that was set may since have come to be shared by more guests.
func strays(last journal.Edit, changed []string) bool {
	others := slices.DeleteFunc(slices.Clone(changed), func(address string) bool { return slices.Contains(last.Guests, address) })
	if editKind(last.Kind) == kindSet {
		return len(last.Guests) > 0 && len(others) > 0 && len(others) == len(changed)
	}
	return len(others) > 0
}
