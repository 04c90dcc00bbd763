package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/report"
)

func (a *app) snapshotCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "List, create, roll back and delete snapshots",
		Long: `Manage the snapshots of any VM or container, whether or not Terraform manages it.

A snapshot is not a backup. It is stored with the guest's disks, and is lost when the guest
is recreated.`,
		Example: `  pvefleet snapshot create db-01 before-upgrade
  pvefleet snapshot list db-01`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return model.Errorf(model.ErrUsage, "specify a subcommand: pvefleet snapshot list|create|rollback|delete NAME [SNAPSHOT]")
		},
	}
	cmd.AddCommand(a.snapshotListCommand(), a.snapshotCreateCommand(), a.snapshotRollbackCommand(), a.snapshotDeleteCommand())
	a.addCompletions(cmd)
	return cmd
}

type snapshotDocument struct {
	Name        string     `json:"name"`
	Parent      *string    `json:"parent"`
	Description string     `json:"description"`
	Created     *time.Time `json:"created"`
	Memory      bool       `json:"memory"`
	Current     bool       `json:"current"`
	Incomplete  bool       `json:"incomplete"`
}

func (a *app) snapshotListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list NAME",
		Short: "List a guest's snapshots",
		Long: `List a guest's snapshots, oldest first. "current" marks the snapshot that the guest is now
based on.`,
		Example: "  pvefleet snapshot list db-01",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			member, err := a.findGuest(ctx, names[0])
			if err != nil {
				return err
			}
			snapshots, err := a.session.Operator().Snapshots(ctx, member)
			if err != nil {
				return err
			}
			return a.printSnapshots(member, snapshots)
		},
	}
}

func (a *app) printSnapshots(member model.Member, snapshots []model.GuestSnapshot) error {
	documents, rows := []snapshotDocument{}, [][]string{{"SNAPSHOT", "TAKEN", "PARENT", "STATE", "DESCRIPTION"}}
	for _, s := range snapshots {
		documents = append(documents,
			snapshotDocument{s.Name, orNull(s.Parent), s.Description, orNull(s.Taken), s.Memory, s.Current, s.Incomplete})
		rows = append(rows, []string{s.Name, report.SnapshotTaken(s, time.Now()), s.Parent, report.SnapshotMarks(s), s.Description})
	}
	switch {
	case a.json:
		return printJSON(a, struct {
			Name      string             `json:"name"`
			VMID      int                `json:"vmid"`
			Snapshots []snapshotDocument `json:"snapshots"`
		}{member.Name(), member.VMID(), documents})
	case len(snapshots) == 0:
		a.print(member.Name() + " has no snapshots.")
	default:
		a.printTable(rows)
	}
	return nil
}

// snapshotAction sets up a command whose arguments are a guest and a snapshot.
func (a *app) snapshotAction(verb journal.Verb, cmd *cobra.Command) *actionFlags {
	flags := &actionFlags{Request: operating.NewRequest(verb)}
	addYesFlag(cmd, &flags.yes)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if flags.Snapshot.Name = operating.SnapshotNameAt(time.Now()); len(args) > 1 {
			flags.Snapshot.Name = strings.TrimSpace(args[1])
		}
		if start, err := cmd.Flags().GetBool("start"); err == nil && cmd.Flags().Changed("start") {
			flags.Start = &start
		}
		return a.runAction(cmd, args[:1], *flags)
	}
	return flags
}

func (a *app) snapshotCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME [SNAPSHOT]",
		Short: "Take a snapshot of a guest",
		Long: `Take a snapshot of a guest's disks and settings, without stopping it. The default name is
based on the current time.`,
		Example: `  pvefleet snapshot create db-01 before-upgrade --memory --description "PostgreSQL 16"`,
		Args:    cobra.RangeArgs(1, 2),
	}
	flags := a.snapshotAction(journal.Snapshot, cmd)
	cmd.Flags().StringVar(&flags.Snapshot.Description, "description", "", "the snapshot's description, as `TEXT`")
	cmd.Flags().BoolVar(&flags.Snapshot.Memory, "memory", false, "save a running VM's RAM too, so that a rollback resumes it")
	return cmd
}

func (a *app) snapshotRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback NAME SNAPSHOT",
		Short: "Roll a guest back to a snapshot, losing all newer data",
		Long: `Power off a guest and roll its disks and settings back to a snapshot. If the guest was
running, it is started again. The settings that change, and the resulting drift, are
listed first.

To confirm, type the guest's name, or pass --yes --allow-loss NAME.`,
		Example: `  pvefleet snapshot rollback db-01 before-upgrade
  pvefleet snapshot rollback db-01 before-upgrade --yes --allow-loss db-01`,
		Args: cobra.ExactArgs(2),
	}
	flags := a.snapshotAction(journal.Rollback, cmd)
	flags.addWait(cmd)
	flags.addEdit(cmd)
	cmd.Flags().StringArrayVar(&flags.allowLoss, "allow-loss", nil, "with --yes, allow the guest `NAME` to lose its newer data")
	cmd.Flags().Bool("start", false, "start the guest afterwards even if it is off now; --start=false leaves it off")
	return cmd
}

func (a *app) snapshotDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete NAME SNAPSHOT",
		Short:   "Delete a snapshot",
		Long:    `Delete a snapshot. The guest's current data and its other snapshots are kept.`,
		Example: "  pvefleet snapshot delete db-01 before-upgrade",
		Args:    cobra.ExactArgs(2),
	}
	a.snapshotAction(journal.DeleteSnapshot, cmd)
	return cmd
}
