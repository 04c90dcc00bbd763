package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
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

// restoreDocument is the JSON output of a restore, even if it never started.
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
		Short: "Restore a guest from a backup, and put it back in the state",
		Long: `Restore a guest from its newest backup, add it back to the state, start it unless it is
declared stopped, and show the resulting plan. The steps are listed first. NAME can be the
name of a deleted guest, or a VMID.

If an edit caused the data loss, you are asked whether to revert it; --yes accepts.

To overwrite the existing guest, type its name, or pass --yes --allow-loss NAME. You are
offered a backup of it first; in a script, pass --backup. No other guest is overwritten.

The restore keeps running if you close the terminal; "pvefleet attach" reconnects to it.
If it is interrupted, run it again to resume with the same backup.`,
		Example: `  pvefleet restore db-01
  pvefleet restore db-01 --from pbs:backup/vm/121/2026-01-31T21:00:02Z --dry-run
  pvefleet restore db-01 --yes --allow-loss db-01 --backup`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, interrupts, stop := catchInterrupts(cmd)
			flags.Guest = args[0]
			document := restoreDocument{Name: flags.Guest}
			run, err := a.startRestore(ctx, flags, &document)
			cancelled := stop()
			if run == nil {
				return a.endWithoutRestore(document, cancelled, err)
			}
			return a.follow(cmd.Context(), *run, 0, interrupts)
		},
	}
	cmd.Flags().StringVar(&flags.From, "from", "", "restore the backup with this `VOLID` instead of the newest")
	addYesFlag(cmd, &flags.yes)
	cmd.Flags().BoolVar(&flags.keepEdit, "keep-edit", false, "do not revert the edit that caused the data loss")
	cmd.Flags().StringArrayVar(&flags.allowLoss, "allow-loss", nil, "with --yes, allow the existing guest `NAME` to be overwritten")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show the steps without changing anything")
	flags.backup.register(cmd)
	return cmd
}

// startRestore returns a nil apply on error, and after a dry run.
func (a *app) startRestore(ctx context.Context, flags restoreFlags, document *restoreDocument) (*journal.Apply, error) {
	offer, err := a.session.Restorer().Prepare(ctx, flags.Request)
	if err != nil {
		return nil, err
	}
	asking := !flags.yes && !flags.dryRun && a.canAsk()
	a.print("Restore " + offer.Name + " from " + offer.Backup.VolID)
	a.print("It was taken at " + report.BackupTaken(offer.Backup, time.Now()) + ".")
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

// chooseWay prints the edit that would be reverted. If the restore works with and without that edit, it asks which to do.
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
	a.print("\nAn edit caused the data loss. You can keep it or revert it when you restore " + offer.Name + ":\n\n" + offer.Reverting.Diff())
	if a.agreesOr(ctx, "Revert the edit?", way == offer.Reverting) {
		return offer.Reverting
	}
	return offer.Keeping
}

func (a *app) chooseBackupFirst(ctx context.Context, way *restoring.Way, flags restoreFlags, asking bool) backingup.Plan {
	first := way.BackupFirst(flags.backup.storage)
	switch {
	case flags.backup.given:
		return first
	case !asking:
	case first.Err() != nil:
		a.note("\nCannot back up first: %s", first.Findings[0].Message)
	case len(first.Backups) > 0 && a.agreesOr(ctx, "\nFirst back up the existing "+first.Summary()+"?", true):
		return first
	}
	return backingup.Plan{}
}

func (a *app) confirmRestore(ctx context.Context, name string, way *restoring.Way, first backingup.Plan, flags restoreFlags) error {
	switch {
	case flags.yes && !way.Allowed(flags.allowLoss):
		return model.Errorf(model.ErrRefused, "nothing was restored\n  %s would lose its current data: allow that with --allow-loss %[1]s", name)
	case flags.yes:
		return nil
	case len(way.Losses) > 0:
		question := "\n" + report.RestoreLoss(name, first) + " Type its name to restore:"
		return a.confirm(ctx, confirmation{question: question, typed: name, verb: "restored"})
	}
	return a.confirm(ctx, confirmation{question: "\nRestore " + name + "?", verb: "restored"})
}

func (a *app) endWithoutRestore(document restoreDocument, cancelled bool, err error) error {
	if document.Result, err = resultWithoutRun(dryRun, cancelled, err); err == nil {
		a.note("Dry run: nothing was changed.")
	}
	return a.printRestore(document, err)
}

func (a *app) printRestore(document restoreDocument, err error) error {
	document.Error = errorOrNull(err)
	document.Steps, document.Backups = lists.OrEmpty(document.Steps), lists.OrEmpty(document.Backups)
	document.Findings = lists.OrEmpty(document.Findings)
	return finishWithJSON(a, document, err)
}

// endRestore prints a restore's final plan and its result.
func (a *app) endRestore(progress applying.Progress) error {
	record := progress.Restore
	if record.Plan != nil {
		a.print("\n" + report.Text(progress.Review))
	}
	if progress.Result != journal.Running {
		a.print(resultText(progress))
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
		a.print("\n" + report.Restored(*record))
	}
	for i, step := range record.Steps {
		document.Steps = append(document.Steps, restoreStepDocument{step, progress.Steps[i].State})
	}
	return a.printRestore(document, progress.Err())
}
