package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/backingup"
)

func (a *app) backupCommand() *cobra.Command {
	var (
		storage string
		yes     bool
	)
	cmd := &cobra.Command{
		Use:   "backup NAME...",
		Short: "Back guests up now",
		Long: `Backs each guest up to the storage of its own backup job, else to PBS, else to a
shared storage, else to one on its node. No other backup is pruned, and the new one is
protected until "backups delete" removes it.

The backups run in a process of their own, and go on if this one ends; "attach" picks
them up. Ctrl-C stops them.`,
		Example: `  pvefleet backup db-01
  pvefleet backup web-01 web-02 --storage pbs --yes`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			// Ctrl-C is caught from here on, so that none can end this process unheard.
			interrupts := make(chan os.Signal, 1)
			signal.Notify(interrupts, os.Interrupt)
			ctx, stop := interruptible(cmd)
			run, err := a.startBackup(ctx, names, strings.TrimSpace(storage), yes)
			if err != nil && ctx.Err() != nil {
				err = errors.New("cancelled, so nothing was backed up")
			}
			if stop(); err != nil {
				return err
			}
			return a.follow(cmd.Context(), run, 0, interrupts)
		},
	}
	cmd.Flags().StringVar(&storage, "storage", "", "the `STORAGE` to back up to")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	return cmd
}

func (a *app) startBackup(ctx context.Context, names []string, storage string, yes bool) (journal.Apply, error) {
	plan, err := a.planBackup(ctx, names, storage)
	if err != nil {
		return journal.Apply{}, err
	}
	a.note("Back up %s.\n%s", plan.Summary(), findingsText(plan.Findings))
	switch {
	case yes:
	case !a.canAsk():
		return journal.Apply{}, model.Errorf(model.ErrRefused, "there is no terminal to confirm on, so nothing was backed up: give --yes")
	case !a.agrees(ctx, "Back up now?"):
		return journal.Apply{}, model.Errorf(model.ErrRefused, "not confirmed, so nothing was backed up")
	}
	return a.session.Backer().Start(ctx, plan)
}

func (a *app) planBackup(ctx context.Context, names []string, storage string) (backingup.Plan, error) {
	if a.session.ReadOnly {
		return backingup.Plan{}, model.Errorf(model.ErrRefused, "--read-only allows no backup: leave the flag out")
	}
	if a.session.Offline {
		return backingup.Plan{}, model.Errorf(model.ErrRefused, "a backup needs the cluster, which --offline forbids: leave the flag out")
	}
	directory, err := a.directory(ctx)
	if err != nil {
		return backingup.Plan{}, err
	}
	targets, err := directory.Targets(ctx, names)
	if err != nil {
		return backingup.Plan{}, err
	}
	guests := make([]backingup.Guest, len(targets))
	for i, target := range targets {
		guests[i] = backingup.Guest{Name: cmp.Or(target.Name, strconv.Itoa(target.VMID)), VMID: target.VMID}
	}
	survey, err := a.session.Backer().Survey(ctx, guests)
	if err != nil {
		return backingup.Plan{}, err
	}
	plan := backingup.Choose(survey, guests, backingup.Options{Storage: storage, Force: a.session.Force})
	return plan, plan.Err()
}

// anyStorage is the value of a bare --backup. The help shows it, and no storage can have that name.
const anyStorage = "<STORAGE>"

// backupFlag is --backup[=STORAGE]. It implements pflag.Value.
type backupFlag struct {
	given   bool
	storage string
}

func (f *backupFlag) register(cmd *cobra.Command) {
	cmd.Flags().Var(f, "backup", "first back up every guest that would lose data; with no storage named, one is chosen")
	cmd.Flags().Lookup("backup").NoOptDefVal = anyStorage
}

func (f *backupFlag) Set(text string) error {
	switch f.given, f.storage = true, strings.TrimSpace(text); f.storage {
	case "":
		return errors.New("name a storage, or leave out the = to have one chosen")
	case anyStorage:
		f.storage = ""
	}
	return nil
}

func (f *backupFlag) String() string { return f.storage }

func (*backupFlag) Type() string { return "" }

// noArgs explains the usual slip, a space in place of the equals sign.
func (f *backupFlag) noArgs(cmd *cobra.Command, args []string) error {
	if f.given && f.storage == "" && len(args) == 1 {
		return fmt.Errorf("write --backup=%s to name the storage", args[0])
	}
	return cobra.NoArgs(cmd, args)
}
