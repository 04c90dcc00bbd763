package applying

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/journal"
)

func (r *rig) recovery() Recovery { return Recovery{Sources: r.sources()} }

// endUnsaved leaves an apply that created db and could not save the state, and returns the findings.
func (r *rig) endUnsaved(outcome journal.Outcome) []model.Finding {
	r.t.Helper()
	guests := r.guests
	r.changes, r.guests = []plannedChange{vmChange("", `"vm_id":101`)}, nil
	apply, err := r.start(r.planned())
	r.must(err)
	r.guests, outcome.Result, outcome.Unsaved = guests, journal.Failed, true
	r.must(apply.Finish(outcome))
	progress, err := Follower{Sources: r.sources()}.Follow(r.t.Context(), apply, func(Progress) {})
	r.must(err)
	return progress.Findings
}

func TestUnsavedStateLeavesTheRootOnlyOnceItIsPushed(t *testing.T) {
	r := newRig(t)
	r.write(model.ErroredStateFile, `{"serial":2}`)
	r.pushErr = errors.New("newer")
	if _, err := r.recovery().PushUnsavedState(t.Context()); !errors.Is(err, r.pushErr) || !r.recovery().HasUnsavedState() {
		t.Fatalf("a refused push gave %v, or lost the file", err)
	}
	r.pushErr = nil
	kept, err := r.recovery().PushUnsavedState(t.Context())
	r.must(err)
	if content, _ := os.ReadFile(kept); string(content) != `{"serial":2}` || r.recovery().HasUnsavedState() {
		t.Errorf("%s holds %q, or the file is still in the root", kept, content)
	}
}

func TestStateThatIsCutShortIsNeverPushed(t *testing.T) {
	for _, content := range []string{"", `{"version":4,"ser`} {
		r := newRig(t)
		r.write(model.ErroredStateFile, content)
		if _, err := r.recovery().PushUnsavedState(t.Context()); err == nil || !strings.Contains(err.Error(), "truncated") || r.pushed != nil {
			t.Errorf("%q: got %v after pushing %q", content, err, r.pushed)
		}
	}
}

func TestCopyFromAFullDiskBlocksUntilItIsPushedToItsWorkspace(t *testing.T) {
	r := newRig(t)
	stateCopy := filepath.Join(t.TempDir(), "unsaved.tfstate")
	r.must(os.WriteFile(stateCopy, []byte("{}"), 0o600))
	findings := r.endUnsaved(journal.Outcome{StateCopy: stateCopy})
	if !slices.Equal(codesOf(findings), []string{UnsavedStateCode, codeOutsideState}) || !strings.Contains(findings[0].Message, stateCopy) {
		t.Errorf("the account is %+v", findings)
	}
	if _, err := r.start(r.planned()); !errors.Is(err, ErrUnsavedState) {
		t.Errorf("the next apply gave %v", err)
	}
	r.workspace = "prod"
	if _, err := r.recovery().PushUnsavedState(t.Context()); !errors.Is(err, model.ErrRefused) {
		t.Errorf("a push to another workspace gave %v", err)
	}
	r.workspace = "default"
	_, err := r.recovery().PushUnsavedState(t.Context())
	r.must(err)
	codes := codesOf(r.planned().Review.Findings)
	if !slices.Equal(r.pushed, []string{stateCopy}) || slices.Contains(codes, UnsavedStateCode) {
		t.Errorf("pushed %q, and the next plan has %q", r.pushed, codes)
	}
}

func TestCopyThatIsNotThereIsNeverNamed(t *testing.T) {
	r := newRig(t)
	findings := r.endUnsaved(journal.Outcome{StateCopy: filepath.Join(r.dir, "never-written")})
	if len(findings) != 2 || !strings.Contains(findings[0].Message, "no copy") || !strings.Contains(findings[1].Fix, "adopt 101") {
		t.Errorf("the account is %+v", findings)
	}
}

func TestReadOnlyRecoversNothing(t *testing.T) {
	r := newRig(t, retagDB)
	apply, err := r.start(r.planned())
	r.must(err)
	recovery := Recovery{Sources: r.sources(), ReadOnly: true}
	_, pushErr := recovery.PushUnsavedState(t.Context())
	for _, err := range []error{pushErr, recovery.Unlock(t.Context(), "42"), recovery.Cancel(apply), recovery.ForceStop(apply)} {
		if !errors.Is(err, ErrReadOnly) || apply.Asked(journal.Cancel) {
			t.Errorf("got %v", err)
		}
	}
	r.must(errors.Join(r.recovery().Unlock(t.Context(), "42"), r.recovery().Cancel(apply)))
	if !slices.Equal(r.unlocked, []string{"42"}) || !apply.Asked(journal.Cancel) || apply.Asked(journal.ForceStop) {
		t.Errorf("unlocked %q, or the requests are wrong", r.unlocked)
	}
}
