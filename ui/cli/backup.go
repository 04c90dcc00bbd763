package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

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
		Short: "Back up guests now",
		Long: `Back up guests. Without --storage, the first available of these is used: the storage of
the guest's backup job, PBS, a shared storage, a storage on the guest's node.

No existing backup is pruned. The new backup is protected until you remove it with
"pvefleet backups delete".

The backups keep running if you close the terminal; "pvefleet attach" reconnects to them.
Ctrl-C stops them.`,
		Example: `  pvefleet backup db-01
  pvefleet backup web-01 web-02 --storage pbs --yes`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, interrupts, stop := catchInterrupts(cmd)
			run, err := a.startBackup(ctx, names, strings.TrimSpace(storage), yes)
			if cancelled := stop(); err != nil && cancelled {
				return errors.New("cancelled, so nothing was backed up")
			} else if err != nil {
				return err
			}
			return a.follow(cmd.Context(), run, 0, interrupts)
		},
	}
	cmd.Flags().StringVar(&storage, "storage", "", "the `STORAGE` to back up to")
	addYesFlag(cmd, &yes)
	return cmd
}

func (a *app) startBackup(ctx context.Context, names []string, storage string, yes bool) (journal.Apply, error) {
	plan, err := a.planBackup(ctx, names, storage)
	if err != nil {
		return journal.Apply{}, err
	}
	a.note("Back up %s.\n%s", plan.Summary(), findingsText(plan.Findings))
	if !yes {
		if err := a.confirm(ctx, confirmation{question: "Back up now?", verb: "backed up"}); err != nil {
			return journal.Apply{}, err
		}
	}
	return a.session.Backer().Start(ctx, plan)
}

func (a *app) planBackup(ctx context.Context, names []string, storage string) (backingup.Plan, error) {
	if err := a.requireClusterWrite(); err != nil {
		return backingup.Plan{}, err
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
	cmd.Flags().Var(f, "backup", "first back up each guest that would lose data; naming a storage is optional")
	cmd.Flags().Lookup("backup").NoOptDefVal = anyStorage
}

func (f *backupFlag) Set(text string) error {
	switch f.given, f.storage = true, strings.TrimSpace(text); f.storage {
	case "":
		return errors.New("name a storage, or omit the = to choose one automatically")
	case anyStorage:
		f.storage = ""
	}
	return nil
}

func (f *backupFlag) String() string { return f.storage }

func (*backupFlag) Type() string { return "" }

// noArgs catches "--backup STORAGE", written without the equals sign.
func (f *backupFlag) noArgs(cmd *cobra.Command, args []string) error {
	if f.given && f.storage == "" && len(args) == 1 {
		return fmt.Errorf("write --backup=%s to name the storage", args[0])
	}
	return cobra.NoArgs(cmd, args)
}
