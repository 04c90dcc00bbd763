package tfrunner

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/journal"
)

const (
	// persistGrace is the delay between the interrupt and a forced stop. A remote state, and
	// OpenTofu's local one, are written only every 20 seconds or on an interrupt.
	persistGrace = 3 * time.Second
	// stateCopyTimeout limits the copy before a forced stop, because the backend may be the part that hangs.
	stateCopyTimeout = 20 * time.Second
)

// applyChild is the process that runs one "terraform apply". It shares the claim, so the apply counts as running while it lives.
type applyChild struct {
	*child
	claim *journal.Claim
	log   *journal.LogWriter
	// supervisor receives the outcome. It is nil if there is no supervisor.
	supervisor *os.File
	// erroredBefore is what an earlier apply left in errored.tfstate.
	erroredBefore []byte
}

func newApplyChild(c *child, claim *journal.Claim) *applyChild {
	a := &applyChild{child: c, claim: claim, log: journal.NewLogWriter(claim)}
	c.stream.out = a.log
	a.erroredBefore, _ = os.ReadFile(c.erroredPath())
	if c.Supervised {
		a.supervisor = inherit(5)
	}
	return a
}

// serve runs the apply to the end, even with no console attached, and handles cancel and force-stop requests.
func (c *applyChild) serve() {
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	var released atomic.Bool
	if c.Supervised {
		go onParentDisconnect(func() { released.Store(true) })
	}
	done := make(chan journal.Outcome, 1)
	go func() { done <- c.apply(ctx) }()
	var interrupted time.Time
	for tick := time.Tick(pollInterval); ; {
		select {
		case outcome := <-done:
			c.finish(c.rescueState(outcome))
			return
		case <-tick:
		}
		forced := c.claim.Asked(journal.ForceStop)
		if ctx.Err() == nil && (forced || released.Load() || c.claim.Asked(journal.Cancel)) {
			c.stream.emit(model.Event{
				Kind:    model.EventCancelling,
				Message: "Cancelled: Terraform finishes what is running, saves the state and starts nothing new",
			})
			interrupt()
			interrupted = time.Now()
		}
		if forced && time.Since(interrupted) >= persistGrace {
			stateCopy := c.copyState()
			if len(done) == 0 {
				c.forceStop(stateCopy)
			}
		}
	}
}

func (c *child) apply(ctx context.Context) journal.Outcome {
	var outcome journal.Outcome
	err := c.withRootLock(ctx, func() error {
		if err := os.WriteFile(c.planPath(), c.PlanFile, 0o600); err != nil {
			return err
		}
		options := []tfexec.ApplyOption{tfexec.DirOrPlan(c.planPath()), tfexec.Parallelism(c.Parallelism)}
		for _, file := range c.varFilesFor(taskApply) {
			options = append(options, tfexec.VarFile(file))
		}
		return c.run(taskApply, func(tf *tfexec.Terraform) error {
			err := tf.ApplyJSON(ctx, c.stream, options...)
			exit, exited := errors.AsType[*exec.ExitError](err)
			outcome.Abrupt = exited && !exit.Exited() && ctx.Err() == nil
			// terraform-exec reports an interrupt as an error even if the apply had already finished.
			if !exited && c.stream.summarized {
				return nil
			}
			return err
		})
	})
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

// finish sends the outcome to the supervisor, or records it if the supervisor is gone.
func (c *applyChild) finish(outcome journal.Outcome) {
	c.log.Flush()
	if c.supervisor != nil {
		if gob.NewEncoder(c.supervisor).Encode(outcome) == nil {
			return
		}
		c.stream.emit(model.Event{Kind: model.EventUnwatched, Message: "the process that supervised the apply was killed"})
		// Later steps may not have run, and the cluster's tasks had no final check.
		if outcome.Result == journal.Applied {
			outcome.Result, outcome.Complete = journal.Cancelled, true
		}
	}
	outcome.Ended = time.Now()
	if err := c.claim.Finish(outcome); err != nil {
		c.logMessage("The result (" + string(outcome.Result) + ") could not be recorded: " + err.Error())
	}
}

func (c *child) logMessage(message string) {
	c.stream.emit(model.Event{Kind: model.EventLog, Message: message})
}

// copyState returns the path of a copy of the state, or "" if the copy failed.
func (c *child) copyState() string {
	ctx, cancel := context.WithTimeout(context.Background(), stateCopyTimeout)
	defer cancel()
	state, err := c.pull(ctx)
	if !json.Valid(state) {
		// Terraform rewrites a local state in place, so a read can catch it half-written.
		state, err = c.pull(ctx)
	}
	path := ""
	if err == nil && len(state) > 0 {
		path, err = c.Folder.RescueState("forced-stop", state, fallbackDirs())
	}
	if err != nil {
		c.logMessage("The state could not be copied: " + err.Error())
		return ""
	}
	return path
}

// forceStop kills Terraform, its providers and this process. A second interrupt
// is never used, as Terraform may then leave the state file empty.
func (c *applyChild) forceStop(stateCopy string) {
	c.logMessage("Stopped by force")
	c.stream.mute()
	for _, group := range childGroups() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	c.removeScratch()
	c.finish(journal.Outcome{Result: journal.Cancelled, Abrupt: true, StateCopy: stateCopy})
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
}
