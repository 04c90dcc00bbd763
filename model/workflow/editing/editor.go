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

// Editor proposes edits to one reading of a root. Only Save writes, and every
// method is safe for concurrent use.
type Editor struct {
	Root *config.Root
	// Seen is an earlier reading from which the user picked guests, if any. They are followed to where they are in Root.
	Seen *config.Root
	// State and Survey are nil when they are not available.
	State    *model.State
	Survey   *model.Survey
	Redactor *redact.Redactor
	// Roots holds the repository's other roots, whose VMIDs, addresses and guests an edit keeps clear of. It may be nil.
	Roots *roots.Index
	// Folder holds the undo journal.
	Folder journal.Folder
	// Force saves in spite of blockers, and ReadOnly refuses every save.
	Force, ReadOnly bool
}

// Save writes a proposal's files, all or none, and remembers how to undo it. It
// fails with edit.ErrChanged when any file of the root is no longer as it was read.
func (e Editor) Save(proposal *Proposal) error {
	return e.save(proposal, func(write func() error) error { return write() })
}

// save leaves it to permit whether the files are written, once nothing else stands in the way.
func (e Editor) save(proposal *Proposal, permit func(write func() error) error) error {
	if e.ReadOnly {
		return model.Errorf(model.ErrRefused, "nothing was saved, as pvefleet runs with --read-only")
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

// lock keeps others from this user's undo journal, and from every file that the proposal rests on.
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

// checkCurrent looks beyond the files that are written, since a new guest in any other may have taken a VMID or an address.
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

// refusal returns the error with which a proposal's blockers stop it, or nil.
func (e Editor) refusal(proposal *Proposal) error {
	if proposal.Blocked() && !e.Force {
		return model.Errorf(model.ErrRefused, "nothing was saved, as the edit causes a blocker (--force overrides it): %s",
			proposal.blockers()[0].Message)
	}
	if proposal.Empty() && slices.ContainsFunc(proposal.Moves, Move.Stuck) {
		return model.Errorf(model.ErrRefused, "nothing was saved, as none of the guests can move")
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
