package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
)

// follow prints an apply's progress and result. Ctrl-C cancels the apply if interrupts is set, and detaches otherwise.
// Other signals end this process as usual and leave the apply running.
func (a *app) follow(ctx context.Context, apply journal.Apply, addressWait time.Duration, interrupts chan os.Signal) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var ended, backingUp atomic.Bool
	owned := interrupts != nil
	if !owned {
		interrupts = make(chan os.Signal, 1)
		signal.Notify(interrupts, os.Interrupt)
	}
	go func() {
		for range interrupts {
			switch {
			case !owned || ended.Load() && apply.Outcome().Result == journal.Applied:
				stop()
			case apply.Asked(journal.Cancel) && backingUp.Load():
				a.note("Already cancelled. The backups are being stopped.")
			case apply.Asked(journal.Cancel):
				a.note("Already cancelled. Terraform is finishing the running operations, so it can save the state.\n" +
					"To kill it instead, run `pvefleet attach --force-stop` in another terminal.")
			default:
				if err := a.session.Recovery().Cancel(apply); err != nil {
					a.note("The apply could not be cancelled: %v", err)
				}
			}
		}
	}()
	follower, printer := a.session.Follower(), progressPrinter{app: a, trails: map[int]string{}, surprised: map[int]bool{}}
	follower.AddressWait = addressWait
	progress, err := follower.Follow(ctx, apply, func(progress applying.Progress) {
		ended.Store(progress.Result != journal.Running)
		backingUp.Store(progress.OnlyBackups())
		printer.print(progress)
	})
	if err != nil && !errors.Is(err, context.Canceled) {
		return err
	}
	if progress.Restore != nil {
		return a.endRestore(progress)
	}
	if progress.Result != journal.Running {
		a.print(resultText(progress))
	}
	return finishWithJSON(a, newApplyDocument(progress, progress.Err()), progress.Err())
}

// catchInterrupts is for a command that starts a detached run. Until stop is called, Ctrl-C cancels ctx.
// It is also queued in interrupts for follow, so that none is lost while the run starts. stop reports whether ctx was cancelled.
func catchInterrupts(cmd *cobra.Command) (ctx context.Context, interrupts chan os.Signal, stop func() (cancelled bool)) {
	interrupts = make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	ctx, release := interruptible(cmd)
	return ctx, interrupts, func() bool {
		defer release()
		return ctx.Err() != nil
	}
}

// resultWithoutRun returns the result and the error of a command that started no run.
func resultWithoutRun(success journal.Result, cancelled bool, err error) (journal.Result, error) {
	switch {
	case err == nil:
		return success, nil
	case errors.Is(err, model.ErrRefused):
		return journal.Refused, err
	case cancelled:
		return journal.Cancelled, errPlanCancelled
	}
	return journal.Failed, err
}
