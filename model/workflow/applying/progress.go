package applying

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/review"
)

// Progress is a snapshot of an apply's status.
type Progress struct {
	Apply journal.Apply
	journal.Outcome
	Review *review.Review
	// Steps are in the review's order.
	Steps []Step
	// Backups run before Terraform.
	Backups []model.GuestBackup
	// Roll is nil unless the plan is applied in batches. Batch is the current one. PauseAsked is set once a pause is requested.
	Roll       *journal.Roll
	Batch      model.Batch
	PauseAsked bool
	// Restore is set for a restore. Steps are then its own, and Review is that of its last plan.
	Restore *journal.Restore
	// Phase is the kind of the supervisor's latest step.
	Phase string
	// Cancelling is set once Terraform has been interrupted, or the backups are being stopped.
	Cancelling bool
	// DebugLog is the message with the debug log's path, if that log is enabled.
	DebugLog    string
	Diagnostics []model.Diagnostic
	// Surprises has each guest's worst restart or data loss that the review did not predict, in order of occurrence.
	Surprises []model.Surprise
	// Unwatched says why a surprise could go unnoticed.
	Unwatched []string
	// StateHeld is set while no disk has space for the state and the apply keeps it in memory. See journal.Apply.TakeState.
	StateHeld bool
	// Findings has Terraform's errors and warnings with their diagnoses, and what
	// a failure has left behind. They are filled in when the apply has ended.
	Findings []model.Finding
	// Settled is set on the last progress: the apply has ended, and no address is awaited.
	Settled bool

	// changing is set once a step has begun that may change a guest or the state.
	changing bool
	// refusal says why the supervisor refused the plan.
	refusal string
}

// In returns the steps that are in one of these states.
func (p Progress) In(states ...StepState) []Step {
	return lists.Keep(p.Steps, func(step Step) bool { return slices.Contains(states, step.State) })
}

// Count returns how many steps are in a state.
func (p Progress) Count(state StepState) (count int) {
	for i := range p.Steps {
		if p.Steps[i].State == state {
			count++
		}
	}
	return count
}

// Tally counts the steps by state: "3 done · 1 failed · 2 never started".
func (p Progress) Tally() string {
	var parts []string
	if p.OnlyBackups() {
		parts = append(parts, fmt.Sprintf("%d of %d backed up", len(p.Made()), len(p.Backups)))
	}
	for _, state := range []StepState{Done, Failed, Unfinished, Running, Pending} {
		if count := p.Count(state); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	return cmp.Or(strings.Join(parts, " · "), "no resource to change")
}

// HalfReplaced returns the guests that are destroyed, or being so, and whose replacement has not started.
func (p Progress) HalfReplaced() []Step {
	return slices.DeleteFunc(p.In(Running), func(step Step) bool {
		return !step.Guest || step.operation != opDelete || !slices.Contains(step.remaining(), opCreate)
	})
}

// Err returns the result as a command's error, or nil for an apply that succeeded.
func (p Progress) Err() error {
	if err := p.rollErr(); err != nil {
		return err
	}
	switch {
	case p.Result == journal.Running || p.Result == journal.Applied && p.OnlyBackups():
	case p.Restore != nil && !p.Unsaved:
		return p.restoreErr()
	case p.refusal != "":
		return model.Errorf(errors.Join(ErrStale, model.ErrRefused), "%s", p.refusal)
	case p.OnlyBackups():
		return p.backupErr()
	case p.Unsaved:
		return errors.New("the state was not saved: recover it as described above before anything else is applied")
	case (p.Surprised || len(p.Surprises) > 0) && p.Complete:
		return errors.New("the apply caused downtime or data loss that its review did not show, and finished before it could be stopped")
	case p.Surprised || len(p.Surprises) > 0:
		return errors.New("the apply was stopped because it caused downtime or data loss that its review did not show: " +
			"plan again, and expect the same of similar changes")
	}
	switch p.Result {
	case journal.Applied:
		return nil
	case journal.Refused:
		return stale("the state has changed")
	case journal.Cancelled:
		return errors.New("the apply was cancelled: plan again to see what is left to do")
	case journal.Running:
		return errors.New("the apply is still running: follow it with `pvefleet attach`")
	}
	return errors.New("the apply failed: fix what is reported above, then plan again to see what is left to do")
}

// HeldLock returns the state lock that made the apply fail, or nil.
func (p Progress) HeldLock() *model.StateLock {
	return HeldLock(&model.TerraformError{Diagnostics: p.Diagnostics})
}
