package cli

import (
	"context"
	"errors"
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
		Short: "Plan, review, confirm and apply",
		Long: `Plan, show the review, ask for confirmation, and apply exactly that plan. Then wait until
each new or restarted guest has an address.

--yes skips the prompt. Downtime then requires --allow-downtime, and each guest that
loses data must be named in --allow-loss.

--backup first backs up each guest that would lose data. If a backup fails, nothing is
applied. At the prompt, this is on by default when a storage is available.

--rolling=N applies in batches that take at most N guests down. Each batch must be back
within --wait (default 10m with --rolling) before the next starts. If a rolling apply
stops, run the same command again to resume it.

The apply keeps running if you close the terminal; "pvefleet attach" reconnects to it.
Ctrl-C cancels it: Terraform finishes the running operations and saves the state.`,
		Example: `  pvefleet apply
  pvefleet apply --yes --allow-downtime
  pvefleet apply --rolling=2 --check 'curl -fsS "http://$PVEFLEET_IP/health"'
  pvefleet apply --yes --replace web-01 --allow-loss web-01 --backup`,
		Args: cobra.MatchAll(strayNumber, flags.backup.noArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(flags.check(a), flags.checkRollFlags(cmd)); err != nil {
				return err
			}
			ctx, interrupts, stop := catchInterrupts(cmd)
			reviewed, apply, err := a.startApply(ctx, flags)
			cancelled := stop()
			if apply == nil {
				return a.endWithoutApply(reviewed, cancelled, err)
			}
			return a.follow(cmd.Context(), *apply, flags.addressWait, interrupts)
		},
	}
	flags.register(cmd)
	addYesFlag(cmd, &flags.yes)
	cmd.Flags().BoolVar(&flags.consent.AllowDowntime, "allow-downtime", false, "with --yes, allow guests to be restarted or stopped")
	cmd.Flags().StringArrayVar(&flags.consent.AllowLoss, "allow-loss", nil,
		"with --yes, allow these guests to be destroyed, recreated or lose a disk: `NAME,…` or all")
	cmd.Flags().BoolVar(&flags.debugLog, "debug-log", false, "save Terraform's debug log, with secrets masked")
	flags.backup.register(cmd)
	flags.roll.register(cmd)
	addressWaitFlag(cmd, &flags.addressWait)
	return cmd
}

// startApply returns a nil apply on error, and when there is nothing to do.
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

// endWithoutApply reports the result of an apply that never started.
func (a *app) endWithoutApply(reviewed *review.Review, cancelled bool, err error) error {
	result, err := resultWithoutRun(journal.Applied, cancelled, err)
	if err == nil {
		a.print("Nothing to apply.")
	}
	if reviewed == nil {
		reviewed = &review.Review{Errored: result == journal.Failed, Changes: []review.Change{}, Findings: []model.Finding{}}
	}
	progress := applying.Progress{Review: reviewed, Outcome: journal.Outcome{Result: result}}
	return finishWithJSON(a, newApplyDocument(progress, err), err)
}
