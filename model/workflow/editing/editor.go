package editing

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/editing/internal/draft"
)

// Editor proposes edits to one loaded root. Only Save writes, and every method is safe for concurrent use.
type Editor struct {
	Root *config.Root
	// Seen is an earlier load of the root from which the user picked guests, if any. They are looked up again in Root.
	Seen *config.Root
	// State and Survey are nil when they are not available.
	State    *model.State
	Survey   *model.Survey
	Redactor *redact.Redactor
	// Roots holds the repository's other roots, whose VMIDs, addresses and guests an edit avoids. It may be nil.
	Roots *roots.Index
	// Folder holds the undo journal.
	Folder journal.Folder
	// Force overrides blockers, and ReadOnly refuses every save.
	Force, ReadOnly bool
}

// Save writes all of a proposal's files or none, and records how to undo it.
// It fails with edit.ErrChanged if any file of the root has changed since it was read.
func (e Editor) Save(proposal *Proposal) error {
	return e.save(proposal, func(write func() error) error { return write() })
}

// save runs all checks, and then lets permit decide whether the files are written.
func (e Editor) save(proposal *Proposal, permit func(write func() error) error) error {
	if e.ReadOnly {
		return model.Errorf(model.ErrRefused, "nothing was saved, because pvefleet runs with --read-only")
	}
	if err := e.refusal(proposal); err != nil || proposal.Empty() && proposal.undoes == nil {
		return err
	}
	unlock, err := e.lock(proposal)
	if err != nil {
		return err
	}
	defer unlock()
	if err := e.checkCurrent(); err != nil {
		return err
	}
	return permit(func() error { return e.writeWithDrain(proposal) })
}

func (e Editor) write(proposal *Proposal) error {
	edits, err := e.Folder.Edits()
	if errors.Is(err, journal.ErrUndoDamaged) {
		err = e.Folder.SetEditsAside()
	}
	if err != nil {
		return err
	}
	if proposal.undoes != nil {
		return e.saveUndo(proposal, edits)
	}
	// The journal goes first, so that even a crash between two files can be undone.
	if err := e.Folder.WriteEdits(append(slices.Clip(edits), proposal.record())); err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	if err := edit.Save(e.Root.Dir(), proposal.changes); err != nil {
		return errors.Join(err, e.Folder.WriteEdits(edits))
	}
	return nil
}

// lock locks this user's undo journal, and every file that the proposal depends on.
func (e Editor) lock(proposal *Proposal) (unlock func(), err error) {
	unlockJournal, err := edit.Lock(e.Folder.EditLock())
	if err != nil {
		return nil, err
	}
	unlockFiles, err := edit.LockFolders(e.Root.Dir(), slices.Concat(e.Root.Files(), proposal.Files))
	if err != nil {
		unlockJournal()
		return nil, err
	}
	return func() { unlockFiles(); unlockJournal() }, nil
}

// checkCurrent checks every file of the root, not only the edited ones: a new guest in any file may have taken a VMID or an address.
func (e Editor) checkCurrent() error {
	now, err := e.Root.Reload()
	if err == nil && now.Fingerprint() == e.Root.Fingerprint() {
		return nil
	}
	changed := "the root"
	if err == nil {
		files := slices.Concat(e.Root.Files(), now.Files())
		if at := slices.IndexFunc(files, func(file string) bool { return !bytes.Equal(e.Root.Source(file), now.Source(file)) }); at >= 0 {
			changed = files[at]
		}
	}
	return fmt.Errorf("%s %w since it was read, so nothing was saved: make the edit again", changed, edit.ErrChanged)
}

// refusal returns the error that stops a proposal from being saved, or nil.
func (e Editor) refusal(proposal *Proposal) error {
	if proposal.Blocked() && !e.Force {
		return model.Errorf(model.ErrRefused, "nothing was saved, because the edit causes a blocker (--force overrides it): %s",
			proposal.blockers()[0].Message)
	}
	if proposal.Empty() && slices.ContainsFunc(proposal.Moves, Move.Stuck) {
		return model.Errorf(model.ErrRefused, "nothing was saved, because none of the guests can move")
	}
	return nil
}

func (e Editor) saveUndo(proposal *Proposal, edits []journal.Edit) error {
	last := len(edits) - 1
	if last < 0 || !edits[last].Time.Equal(proposal.undoes.Time) {
		return fmt.Errorf("the list of edits %w, so nothing was undone: try again", edit.ErrChanged)
	}
	if err := edit.Save(e.Root.Dir(), proposal.changes); err != nil {
		return err
	}
	return e.Folder.WriteEdits(edits[:last])
}

func (p *Proposal) record() journal.Edit {
	record := journal.Edit{Time: time.Now(), Kind: string(p.intent.Kind), Details: p.intent.Details, Summary: p.Summary, Guests: p.touched}
	for _, change := range p.changes {
		record.Files = append(record.Files, journal.ReversalOf(change))
	}
	return record
}

func (e Editor) base() draft.Base {
	return draft.Base{Root: e.Root, Seen: e.Seen, State: e.State, Survey: e.Survey, Redactor: e.Redactor, Roots: e.Roots, Force: e.Force}
}

func (e Editor) newDraft() *draft.Draft { return e.base().NewDraft() }
