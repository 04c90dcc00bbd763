package editing

import (
	"context"
	"errors"
	"maps"
	"testing"

	"pvefleet/model/edit"
)

func (w workbench) wantNothingSaved(before map[string]string, err error) {
	w.Helper()
	edits, _ := w.folder.Edits()
	if !errors.Is(err, context.Canceled) || !maps.Equal(w.files(), before) || len(edits) > 0 {
		w.Errorf("got %v and %d edits, with the files\n%v", err, len(edits), w.files())
	}
}

func TestAnInterruptEndsAnEditThatIsStillWorkedOut(t *testing.T) {
	w := typedMap(t, 8)
	before, stuck := w.files(), make(chan struct{})
	defer close(stuck)
	ctx, interrupt := context.WithCancel(t.Context())
	_, err := w.script().Run(ctx, ScriptOptions{}, func(Editor) (*Proposal, error) {
		interrupt()
		<-stuck
		return &Proposal{}, nil
	})
	w.wantNothingSaved(before, err)
}

func TestAnEditInterruptedWhileItWaitsForTheLockIsNeverSaved(t *testing.T) {
	w := typedMap(t, 8)
	before, editor := w.files(), w.editor()
	proposal := w.proposed(setOnAll(editor, 8))
	unlock, err := edit.Lock(w.folder.EditLock())
	w.must(err)
	ctx, interrupt := context.WithCancel(t.Context())
	gate, ended := &interruption{ctx: ctx}, make(chan error, 1)
	_, err = gate.await(func() (*Proposal, error) {
		interrupt()
		ended <- editor.save(proposal, gate.unlessInterrupted)
		return proposal, nil
	})
	w.wantNothingSaved(before, err)
	unlock()
	w.wantNothingSaved(before, <-ended)
}

func TestASaveThatHasBegunIsFinishedAndReported(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	gate := &interruption{ctx: ctx}
	proposal, err := gate.await(func() (*Proposal, error) {
		return &Proposal{}, gate.unlessInterrupted(func() error { interrupt(); return nil })
	})
	if proposal == nil || err != nil {
		t.Errorf("got %v, %v", proposal, err)
	}
}
