package tfrunner

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/journal"
)

const (
	// persistGrace comes between the interrupt and a forced stop. A remote state, and
	// OpenTofu's local one, are written only every 20 seconds or on an interrupt.
	persistGrace = 3 * time.Second
	// stateCopyTimeout bounds the copy before a forced stop: the backend may be what hangs.
	stateCopyTimeout = 20 * time.Second
)

// superviseApply runs the apply to its end, whoever watches, and obeys the journal's requests.
func (c *child) superviseApply() {
	apply := journal.Apply{ID: c.ApplyID, Folder: c.Folder}
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	done := make(chan journal.Outcome, 1)
	go func() { done <- c.apply(ctx) }()
	var interrupted time.Time
	for tick := time.Tick(pollInterval); ; {
		select {
		case outcome := <-done:
			c.finish(apply, outcome)
			return
		case <-tick:
		}
		forced := apply.Asked(journal.ForceStop)
		if ctx.Err() == nil && (forced || apply.Asked(journal.Cancel)) {
			c.stream.emit(model.Event{Kind: model.EventCancelling, Message: "Cancelled: Terraform finishes what is running, saves the state and starts nothing new"})
			interrupt()
			interrupted = time.Now()
		}
		if forced && time.Since(interrupted) >= persistGrace {
			stateCopy := c.copyState()
			if len(done) == 0 {
				c.forceStop(apply, stateCopy)
			}
		}
	}
}

func (c *child) apply(ctx context.Context) journal.Outcome {
	var outcome journal.Outcome
	err := c.inTurn(ctx, func() error {
		if err := os.WriteFile(c.planPath(), c.PlanFile, 0o600); err != nil {
			return err
		}
		return c.run("apply", func(tf *tfexec.Terraform) error {
			err := tf.ApplyJSON(ctx, c.stream, tfexec.DirOrPlan(c.planPath()), tfexec.Parallelism(c.Parallelism))
			exit, exited := errors.AsType[*exec.ExitError](err)
			outcome.Abrupt = exited && !exit.Exited() && ctx.Err() == nil
			// An interrupt that comes too late is reported as an error all the same.
			if !exited && c.stream.summarized {
				return nil
			}
			return err
		})
	})
	outcome.StateCopy = c.stream.stateCopy
	failure := c.failure("apply", err)
	switch {
	case failure == nil:
		outcome.Result = journal.Applied
	case ctx.Err() != nil:
		outcome.Result = journal.Cancelled
	case slices.ContainsFunc(failure.Diagnostics, isStalePlan):
		outcome.Result = journal.Refused
	default:
		outcome.Result = journal.Failed
	}
	return outcome
}

func isStalePlan(diagnostic model.Diagnostic) bool {
	return diagnostic.Summary == "Saved plan is stale" || diagnostic.Summary == "Saved plan does not match the given state"
}

func (c *child) finish(apply journal.Apply, outcome journal.Outcome) {
	outcome.Ended = time.Now()
	if err := apply.Finish(outcome); err != nil {
		c.stream.emit(model.Event{Kind: model.EventLog, Message: "The result (" + string(outcome.Result) + ") could not be recorded: " + err.Error()})
	}
}

// copyState returns the path of a copy of the state, or "" when none could be made.
func (c *child) copyState() string {
	ctx, cancel := context.WithTimeout(context.Background(), stateCopyTimeout)
	defer cancel()
	state, err := c.pull(ctx)
	if !json.Valid(state) {
		// Terraform rewrites a local state in place, so a reading can catch it half-written.
		state, err = c.pull(ctx)
	}
	path := ""
	if err == nil && len(state) > 0 {
		path, err = c.Folder.KeepState("forced-stop", state)
	}
	if err != nil {
		c.stream.emit(model.Event{Kind: model.EventLog, Message: "The state could not be copied: " + err.Error()})
		return ""
	}
	return path
}

// forceStop kills Terraform, its providers and this process. A second interrupt
// is never used, as Terraform may then leave the state file empty.
func (c *child) forceStop(apply journal.Apply, stateCopy string) {
	c.stream.emit(model.Event{Kind: model.EventLog, Message: "Stopped by force"})
	c.stream.mute()
	for _, group := range childGroups() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	c.removeScratch()
	c.finish(apply, journal.Outcome{Result: journal.Cancelled, Abrupt: true, StateCopy: stateCopy})
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
}
