package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/restoring"
	"pvefleet/ui/report"
)

type restoreFlags struct {
	restoring.Request
	yes, keepEdit, dryRun bool
	allowLoss             []string
	backup                backupFlag
}

// restoreDocument is the JSON of a restore, also of one that never began.
type restoreDocument struct {
	Result   journal.Result        `json:"result"`
	Name     string                `json:"name"`
	VMID     *int                  `json:"vmid"`
	VolID    *string               `json:"volid"`
	Managed  bool                  `json:"managed"`
	ID       *string               `json:"id"`
	Error    *string               `json:"error"`
	Steps    []restoreStepDocument `json:"steps"`
	Backups  []madeBackup          `json:"backups"`
	Findings []model.Finding       `json:"findings"`
	Plan     *json.RawMessage      `json:"plan"`
}

type restoreStepDocument struct {
	journal.RestoreStep
	State applying.StepState `json:"state"`
}

// The results that only a restore has.
const (
	restored journal.Result = "restored"
	dryRun   journal.Result = "dry-run"
)

func (a *app) restoreCommand() *cobra.Command {
	var flags restoreFlags
	cmd := &cobra.Command{
		Use:   "restore NAME",
		Short: "Bring a guest back from a backup, and back under Terraform",
		Long: `Restores a guest from its newest backup, puts its state entry back, starts it if it is
declared so, and shows the plan that follows. The steps are shown first. NAME may be that
of a guest that is gone, or a VMID.

If an edit caused the loss, the restore offers to take it back, and --yes agrees.
Restoring over a guest needs its name typed, or in --allow-loss, and offers a backup of it
first; a script gets that only with --backup. Another guest is never overwritten.

The restore runs in a process of its own, and "attach" picks it up. If it is interrupted,
run it again: it goes on with the same backup.`,
		Example: `  pvefleet restore db-01
  pvefleet restore db-01 --from pbs:backup/vm/121/2026-01-31T21:00:02Z --dry-run
  pvefleet restore db-01 --yes --allow-loss db-01 --backup`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			// Ctrl-C is caught from here on, so that none can end this process unheard.
			interrupts := make(chan os.Signal, 1)
			signal.Notify(interrupts, os.Interrupt)
			ctx, stop := interruptible(cmd)
			flags.Guest = args[0]
			document := restoreDocument{Name: flags.Guest}
			run, err := a.startRestore(ctx, flags, &document)
			cancelled := ctx.Err() != nil
			stop()
			if run == nil {
				return a.endWithoutRestore(document, cancelled, err)
			}
			return a.follow(cmd.Context(), *run, 0, interrupts)
		},
	}
	cmd.Flags().StringVar(&flags.From, "from", "", "restore the backup with this `VOLID`, in place of the newest")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&flags.keepEdit, "keep-edit", false, "do not take back the edit that caused the loss")
	cmd.Flags().StringArrayVar(&flags.allowLoss, "allow-loss", nil, "with --yes, allow the present guest of this `NAME` to be overwritten")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "print the steps, and change nothing")
	flags.backup.register(cmd)
	return cmd
}

// startRestore returns no apply after a dry run, and when the error says why not.
func (a *app) startRestore(ctx context.Context, flags restoreFlags, document *restoreDocument) (*journal.Apply, error) {
	offer, err := a.session.Restorer().Prepare(ctx, flags.Request)
	if err != nil {
		return nil, err
	}
	asking := !flags.yes && !flags.dryRun && a.canAsk()
	a.print("Restore " + offer.Name + " from " + offer.Backup.VolID + "\nIt was made at " + report.BackupTaken(offer.Backup, time.Now()) + ".")
	if !offer.Continues.IsZero() {
		a.print(report.Continues(offer.Continues))
	}
	way := a.chooseWay(ctx, offer, flags, asking)
	var first backingup.Plan
	if !way.Blocked() {
		first = a.chooseBackupFirst(ctx, way, flags, asking)
	}
	document.Name, document.VMID, document.VolID = offer.Name, orNull(way.VMID), &offer.Backup.VolID
	document.Findings = slices.Concat(way.Findings, first.Findings)
	steps := way.Steps(first)
	for _, step := range steps {
		document.Steps = append(document.Steps, restoreStepDocument{step, applying.Pending})
	}
	for _, section := range []string{strings.Join(report.RestoreSteps(steps), "\n"), findingsText(document.Findings)} {
		if section != "" {
			a.print("\n" + section)
		}
	}
	if err := cmp.Or(ctx.Err(), way.Err(), first.Err()); err != nil || flags.dryRun {
		return nil, err
	}
	if err := a.confirmRestore(ctx, offer.Name, way, first, flags); err != nil {
		return nil, err
	}
	run, err := way.Start(ctx, first)
	if err != nil {
		return nil, err
	}
	return &run, nil
}

// chooseWay prints the edit that would be taken back, and asks if the guest can be restored either way.
func (a *app) chooseWay(ctx context.Context, offer *restoring.Offer, flags restoreFlags, asking bool) *restoring.Way {
	way := offer.Suggested()
	if flags.keepEdit {
		way = offer.Keeping
	}
	if flags.keepEdit || !asking || offer.Reverting == nil || offer.Reverting.Blocked() || offer.Keeping.Blocked() {
		if way.Diff() != "" {
			a.print("\n" + way.Diff())
		}
		return way
	}
	a.print("\nAn edit caused the loss. " + offer.Name + " can be restored with it, or with it taken back:\n\n" + offer.Reverting.Diff())
	if a.agreesOr(ctx, "Take the edit back?", way == offer.Reverting) {
		return offer.Reverting
	}
	return offer.Keeping
}

// agreesOr is agrees with a default for the empty answer.
func (a *app) agreesOr(ctx context.Context, question string, byDefault bool) bool {
	if !byDefault {
		return a.agrees(ctx, question)
	}
	answer, _ := a.ask(ctx, question+" [Y/n]")
	return answer == "" || isYes(answer)
}

func (a *app) chooseBackupFirst(ctx context.Context, way *restoring.Way, flags restoreFlags, asking bool) backingup.Plan {
	first := way.BackupFirst(flags.backup.storage)
	switch {
	case flags.backup.given:
		return first
	case !asking:
	case first.Err() != nil:
		a.note("\nNo backup can be made first: %s", first.Findings[0].Message)
	case len(first.Backups) > 0 && a.agreesOr(ctx, "\nFirst back up the present "+first.Summary()+"?", true):
		return first
	}
	return backingup.Plan{}
}

func (a *app) confirmRestore(ctx context.Context, name string, way *restoring.Way, first backingup.Plan, flags restoreFlags) error {
	switch {
	case flags.yes && !way.Allowed(flags.allowLoss):
		return model.Errorf(model.ErrRefused, "nothing was restored\n  %s would lose its present data: allow that with --allow-loss %[1]s", name)
	case flags.yes:
		return nil
	case !a.canAsk():
		return model.Errorf(model.ErrRefused, "there is no terminal to confirm on, so nothing was restored: give --yes")
	case len(way.Losses) > 0:
		return a.askTyped(ctx, "\n"+report.RestoreLoss(name, len(first.Backups) > 0)+" Type its name to restore:", name)
	case !a.agrees(ctx, "\nRestore "+name+"?"):
		return model.Errorf(model.ErrRefused, "not confirmed, so nothing was restored")
	}
	return nil
}

func (a *app) endWithoutRestore(document restoreDocument, cancelled bool, err error) error {
	switch document.Result = journal.Failed; {
	case err == nil:
		document.Result = dryRun
		a.note("Dry run: nothing was changed.")
	case errors.Is(err, model.ErrRefused):
		document.Result = journal.Refused
	case cancelled:
		document.Result, err = journal.Cancelled, errPlanCancelled
	}
	return a.printRestore(document, err)
}

func (a *app) printRestore(document restoreDocument, err error) error {
	if !a.json {
		return err
	}
	if err != nil {
		document.Error = new(err.Error())
	}
	document.Steps, document.Backups, document.Findings = orEmpty(document.Steps), orEmpty(document.Backups), orEmpty(document.Findings)
	return errors.Join(err, printJSON(a, document))
}

// endRestore prints the last plan of a restore that was followed, and its result.
func (a *app) endRestore(progress applying.Progress) error {
	record := progress.Restore
	if record.Plan != nil {
		a.print("\n" + report.Text(progress.Review))
	}
	if progress.Result != journal.Running {
		a.print(accountText(progress))
	}
	document := restoreDocument{
		Result: progress.Result, Name: record.Name, VMID: &record.VMID, VolID: &record.VolID, Managed: record.Managed,
		ID: &progress.Apply.ID, Backups: madeBackups(progress), Findings: progress.Findings,
	}
	if record.Plan != nil {
		document.Plan = &record.Plan
	}
	if progress.Result == journal.Applied {
		document.Result = restored
		a.print("\n" + report.Restored(*record, progress.Review.Summary()))
	}
	for i, step := range record.Steps {
		document.Steps = append(document.Steps, restoreStepDocument{step, progress.Steps[i].State})
	}
	return a.printRestore(document, progress.Err())
}
