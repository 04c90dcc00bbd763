package applying

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// The words that confirm what cannot be undone.
const (
	UnlockWord    = "unlock"
	ForceStopWord = "stop"
)

// The warnings shown before the user types those words or pushes a state.
const (
	UnlockRisk = "Remove the lock only if the run that took it is dead. " +
		"If it still runs, two runs will write the state, and guests will go missing from it."
	ForceStopRisk = "Terraform gets a few seconds to save what it has, a copy of the state is kept, and then it is killed. " +
		"A guest that is being created stays on the cluster and is missing from the state, and a remote state stays locked. " +
		"Cancelling and waiting loses nothing."
	PushAdvice = "An earlier apply could not save its state, and left it in errored.tfstate. " +
		"Until that is pushed, Terraform does not know of the guests which that apply made. " +
		"Terraform refuses the push if the backend's state is newer."
)

// HeldLock returns the state lock that made a command fail, or nil.
func HeldLock(err error) *model.StateLock {
	if failure, failed := errors.AsType[*model.TerraformError](err); failed {
		for _, diagnostic := range failure.Diagnostics {
			if lock := diagnostic.HeldLock(); lock != nil {
				return lock
			}
		}
	}
	return nil
}

// DescribeLock says who holds a lock and since when.
func DescribeLock(lock model.StateLock) string {
	text := fmt.Sprintf("The state is locked by %s for %s", lock.Who, lock.Operation)
	if !lock.Since.IsZero() {
		since := lock.Since.Local().Format("2006-01-02 15:04:05 MST")
		text += fmt.Sprintf(" since %s (%s ago)", since, model.ShortDuration(time.Since(lock.Since)))
	}
	return text
}

func lockFinding(lock model.StateLock) model.Finding {
	return model.Finding{
		Code: "state-locked", Severity: model.Blocker,
		Message: "Error acquiring the state lock. " + DescribeLock(lock),
		Fix:     "Wait for that run to end. Only if it is dead, run `pvefleet unlock " + lock.ID + "`.",
	}
}

// Recovery repairs the state after a failed run.
type Recovery struct {
	Sources
	ReadOnly bool
}

// HasUnsavedState reports whether errored.tfstate, or a rescued copy of the state, needs to be pushed.
func (r Recovery) HasUnsavedState() bool { return hasUnsavedState(r.Dir) }

func (r Recovery) terraform() (Terraform, error) {
	if r.ReadOnly {
		return nil, ErrReadOnly
	}
	if _, running := (History{Dir: r.Dir}).Running(); running {
		return nil, journal.ErrApplyRunning
	}
	root, err := r.Root()
	if err != nil {
		return nil, err
	}
	return r.Terraform(root), nil
}

// PushUnsavedState pushes the unsaved state, and only then moves the file to the root's state copies. It returns the new path.
func (r Recovery) PushUnsavedState(ctx context.Context) (string, error) {
	terraform, err := r.terraform()
	if err != nil {
		return "", err
	}
	folder, err := journal.FolderFor(r.Dir)
	if err != nil {
		return "", err
	}
	unsaved := findUnsavedState(r.Dir)
	if err := unsaved.checkPush(terraform); err != nil {
		return "", err
	}
	if err := terraform.PushState(ctx, unsaved.path); err != nil {
		return "", fmt.Errorf("%s is kept: %w", unsaved.name, err)
	}
	markRecovered(r.Dir)
	kept, err := unsaved.keep(folder)
	if err != nil {
		return "", fmt.Errorf("the state is pushed, but %s could not be moved, so delete it yourself: %w", unsaved.name, err)
	}
	return kept, os.Remove(unsaved.path)
}

// Unlock removes a state lock. The caller must have made the user type UnlockWord.
func (r Recovery) Unlock(ctx context.Context, lockID string) error {
	terraform, err := r.terraform()
	if err != nil {
		return err
	}
	return terraform.ForceUnlock(ctx, lockID)
}

// Cancel interrupts a running apply once, however often it is called.
func (r Recovery) Cancel(apply journal.Apply) error { return r.ask(apply, journal.Cancel) }

// ForceStop kills a running apply. The caller must have made the user type ForceStopWord.
func (r Recovery) ForceStop(apply journal.Apply) error { return r.ask(apply, journal.ForceStop) }

func (r Recovery) ask(apply journal.Apply, request journal.Request) error {
	if r.ReadOnly {
		return ErrReadOnly
	}
	return apply.Ask(request)
}
