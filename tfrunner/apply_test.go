package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// applyBrief is a supervisor whose brief is the saved plan. It leaves its process id in the root.
func applyBrief(r *Runner, claim *journal.Claim, planFile []byte) {
	_ = os.WriteFile(r.inRoot("supervisor.pid"), []byte(strconv.Itoa(os.Getpid())), 0o600)
	outcome, _ := r.ApplyAndWait(context.Background(), claim, planFile, model.ApplyOptions{})
	_ = claim.Finish(outcome)
}

func TestKilledSupervisorLosesNoState(t *testing.T) {
	t.Parallel()
	r := newRoot(t, slowRoot)
	saved := plan(t, r)
	apply := claimed(t, r, func(claim *journal.Claim) error { return r.Detach(claim, saved.File) })
	eventually(t, "the slow resource runs", func() bool { return logged(apply, "(local-exec): waiting") })
	content, readErr := os.ReadFile(r.inRoot("supervisor.pid"))
	pid, parseErr := strconv.Atoi(string(content))
	if err := errors.Join(readErr, parseErr); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if outcome := ended(t, apply); outcome.Result != journal.Cancelled || outcome.Abrupt || !logged(apply, "supervised the apply was killed") {
		t.Errorf("the outcome is %+v, or the log lacks its reason", outcome)
	}
	if state, err := r.State(t.Context()); err != nil || len(state.Others) == 0 {
		t.Errorf("the state is %+v, %v", state, err)
	}
}

func claimed(t *testing.T, r *Runner, start func(*journal.Claim) error) journal.Apply {
	t.Helper()
	folder, err := journal.FolderFor(r.options.Dir)
	if err != nil {
		t.Fatal(err)
	}
	claim, err := folder.Begin(journal.Record{Started: time.Now()}, journal.Reviewed{})
	if err != nil {
		t.Fatal(err)
	}
	defer claim.Close()
	if err := start(claim); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = claim.Ask(journal.ForceStop)
		ended(t, claim.Apply)
	})
	return claim.Apply
}

func TestPushSetsAsideAStateThatWasCutShort(t *testing.T) {
	t.Parallel()
	const whole = `{"version":4,"terraform_version":"1.5.0","serial":7,"lineage":"a",` +
		`"outputs":{"kept":{"value":1,"type":"number"}},"resources":[]}`
	r := newRoot(t, "")
	write(t, r.options.Dir, "terraform.tfstate", whole[:40])
	write(t, r.options.Dir, "errored.tfstate", whole[:50])
	if err := r.PushState(t.Context(), "errored.tfstate"); err == nil {
		t.Error("a state that is cut short was pushed")
	}
	write(t, r.options.Dir, "errored.tfstate", whole)
	if err := r.PushState(t.Context(), "errored.tfstate"); err != nil {
		t.Fatal(err)
	}
	folder, _ := journal.FolderFor(r.options.Dir)
	copies, _ := filepath.Glob(folder.Path("state-copies", "*-cut-short.tfstate"))
	if state, _ := os.ReadFile(r.inRoot("terraform.tfstate")); !strings.Contains(string(state), `"kept"`) || len(copies) != 1 {
		t.Errorf("the state is %s, and the copies are %q", state, copies)
	}
}

func TestStateWhoseBackupFailedCanBePushed(t *testing.T) {
	t.Parallel()
	r := newRoot(t, `resource "terraform_data" "a" {}`)
	ended(t, startApply(t, r, plan(t, r), model.ApplyOptions{}))
	write(t, r.options.Dir, "more.tf", `resource "terraform_data" "b" {}`)
	saved := plan(t, r)
	_ = os.Remove(r.inRoot("terraform.tfstate.backup"))
	write(t, r.options.Dir, "terraform.tfstate.backup/in-the-way", "")
	outcome := ended(t, startApply(t, r, saved, model.ApplyOptions{}))
	if err := os.RemoveAll(r.inRoot("terraform.tfstate.backup")); err != nil || outcome.Result != journal.Failed {
		t.Fatalf("the apply ended as %+v, %v", outcome, err)
	}
	if err := r.PushState(t.Context(), cmp.Or(outcome.StateCopy, "errored.tfstate")); err != nil {
		t.Fatal(err)
	}
	if state, err := r.State(t.Context()); err != nil || len(state.Others) != 2 {
		t.Errorf("the state is %+v, %v", state, err)
	}
}

func TestOnlyTheFileThatAStateWasToReplaceIsOutranked(t *testing.T) {
	const unsaved = `{"lineage":"a","resources":[{"serial":7}],"serial":7}`
	dir := t.TempDir()
	for recorded, want := range map[string]string{
		`{"serial":7,"lineage":"a"}`: `{"lineage":"a","resources":[{"serial":7}],"serial":8}`,
		`{"serial":8,"lineage":"a"}`: unsaved, `{"serial":7,"lineage":"b"}`: unsaved, `{"serial":7,"lin`: unsaved,
	} {
		write(t, dir, "state", recorded)
		if got, _ := bumpSerial([]byte(unsaved), filepath.Join(dir, "state")); string(got) != want {
			t.Errorf("beside %s: got %s", recorded, got)
		}
	}
}

func TestFailedInitDoesNotPassForAdviceToInit(t *testing.T) {
	failure := &model.TerraformError{Command: "terraform init", Diagnostics: []model.Diagnostic{{Summary: "No such bucket"}}}
	if needsInit(failure) {
		t.Error("the command's own name was read as advice")
	}
}
