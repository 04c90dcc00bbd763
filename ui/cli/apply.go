package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
)

type applyFlags struct {
	planFlags
	yes, debugLog bool
	consent       applying.Consent
	addressWait   time.Duration
	backup        backupFlag
	roll          rollFlags
}

func (a *app) applyCommand() *cobra.Command {
	var flags applyFlags
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Plan, review, confirm, and apply exactly that plan",
		Long: `Plans, prints the review, asks, and follows the apply until each new or restarted
guest has an address. With --yes nothing is asked: downtime then needs
--allow-downtime, and a guest that loses data must be named in --allow-loss.

With --backup, each guest that would lose data is backed up first, and nothing is
applied unless every backup is made. At the prompt this is on whenever a storage can
take it.

With --rolling, the plan is applied in batches that take at most N guests down, and
each batch must be back within --wait (here 10m unless given) before the next begins.
A roll that has stopped goes on from there when it is run again.

The apply runs in a process of its own, and goes on if this one ends; "attach" picks
it up. Ctrl-C cancels it: Terraform finishes what is running and saves the state.`,
		Example: `  pvefleet apply
  pvefleet apply --yes --allow-downtime
  pvefleet apply --rolling=2 --check 'curl -fsS "http://$PVEFLEET_IP/health"'
  pvefleet apply --yes --replace web-01 --allow-loss web-01 --backup`,
		Args: cobra.MatchAll(strayNumber, flags.backup.noArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(flags.check(a), flags.settleRoll(cmd)); err != nil {
				return err
			}
			// Ctrl-C is caught from here on, so that none can end this process unheard.
			interrupts := make(chan os.Signal, 1)
			signal.Notify(interrupts, os.Interrupt)
			ctx, stop := interruptible(cmd)
			reviewed, apply, err := a.startApply(ctx, flags)
			cancelled := ctx.Err() != nil
			stop()
			if apply == nil {
				return a.endWithoutApply(reviewed, cancelled, err)
			}
			return a.follow(cmd.Context(), *apply, flags.addressWait, interrupts)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&flags.consent.AllowDowntime, "allow-downtime", false, "with --yes, allow guests to be restarted or stopped")
	cmd.Flags().StringArrayVar(&flags.consent.AllowLoss, "allow-loss", nil, "with --yes, allow these guests to be destroyed, recreated or lose a disk: `NAME,…` or all")
	cmd.Flags().BoolVar(&flags.debugLog, "debug-log", false, "keep Terraform's debug log of the apply, redacted")
	flags.backup.register(cmd)
	flags.roll.register(cmd)
	addressWaitFlag(cmd, &flags.addressWait)
	return cmd
}

// startApply returns no apply when there is nothing to do, and when the error says why not.
func (a *app) startApply(ctx context.Context, flags applyFlags) (*review.Review, *journal.Apply, error) {
	if a.session.ReadOnly {
		return nil, nil, applying.ErrReadOnly
	}
	planned, err := a.plan(ctx, flags.options)
	if err != nil {
		return nil, nil, err
	}
	reviewed, applier := planned.Review, a.session.Applier()
	a.print(flags.text(reviewed))
	if err := applier.Admit(planned); err != nil || planned.Idle() {
		return reviewed, nil, err
	}
	if err := reviewed.Verdict(flags.failOn, a.session.Force); err != nil {
		return reviewed, nil, err
	}
	if err := a.obtainConsent(ctx, planned, flags, &applier); err != nil {
		return reviewed, nil, err
	}
	apply, err := applier.Start(ctx, planned, model.ApplyOptions{DebugLog: flags.debugLog})
	if err != nil {
		return reviewed, nil, err
	}
	return reviewed, &apply, nil
}

func (a *app) askTyped(ctx context.Context, question, expected string) error {
	answer, err := a.ask(ctx, question)
	if err == nil && answer != expected {
		return model.Errorf(model.ErrRefused, "that is not %s, so nothing was done", expected)
	}
	return err
}

// endWithoutApply gives scripts a result even when Terraform never began to apply.
func (a *app) endWithoutApply(reviewed *review.Review, cancelled bool, err error) error {
	result := journal.Failed
	switch {
	case err == nil:
		result = journal.Applied
		a.print("Nothing to apply.")
	case errors.Is(err, model.ErrRefused):
		result = journal.Refused
	case cancelled:
		result, err = journal.Cancelled, errPlanCancelled
	}
	if !a.json {
		return err
	}
	if reviewed == nil {
		reviewed = &review.Review{Errored: result == journal.Failed, Changes: []review.Change{}, Findings: []model.Finding{}}
	}
	return errors.Join(err, printJSON(a, newApplyDocument(applying.Progress{Review: reviewed, Outcome: journal.Outcome{Result: result}}, err)))
}
