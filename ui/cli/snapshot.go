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
		Short: "List, create, roll back and delete a guest's snapshots",
		Long: `Works on the snapshots of a VM or a container, managed or not. A snapshot is not a
backup: it is on the guest's own storage, and is lost when the guest is replaced.`,
		Example: `  pvefleet snapshot create db-01 before-upgrade
  pvefleet snapshot list db-01`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return model.Errorf(model.ErrUsage, "say what to do: pvefleet snapshot list|create|rollback|delete NAME [SNAPSHOT]")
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
		Use:     "list NAME",
		Short:   "List a guest's snapshots, oldest first",
		Long:    `"current" marks the snapshot that the guest's present state comes from.`,
		Example: "  pvefleet snapshot list db-01",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			members, err := a.members(ctx, names)
			if err != nil {
				return err
			}
			snapshots, err := a.session.Operator().Snapshots(ctx, members[0])
			if err != nil {
				return err
			}
			return a.printSnapshots(members[0], snapshots)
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

// snapshotAction completes a command whose arguments are a guest and a snapshot.
func (a *app) snapshotAction(verb journal.Verb, cmd *cobra.Command) *actionFlags {
	flags := &actionFlags{Request: operating.NewRequest(verb)}
	flags.addYes(cmd)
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
		Use:     "create NAME [SNAPSHOT]",
		Short:   "Take a snapshot of a guest",
		Long:    "Snapshots the guest's disks and settings while it runs. Without a name, the snapshot is\nnamed after the time.",
		Example: `  pvefleet snapshot create db-01 before-upgrade --memory --description "PostgreSQL 16"`,
		Args:    cobra.RangeArgs(1, 2),
	}
	flags := a.snapshotAction(journal.Snapshot, cmd)
	cmd.Flags().StringVar(&flags.Snapshot.Description, "description", "", "a `TEXT` to keep with the snapshot")
	cmd.Flags().BoolVar(&flags.Snapshot.Memory, "memory", false, "save a running VM's RAM too, so that a rollback resumes it")
	return cmd
}

func (a *app) snapshotRollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback NAME SNAPSHOT",
		Short: "Return a guest to a snapshot, and lose all that came after",
		Long: `Cuts the guest's power and returns its disks and settings to the snapshot. The settings
that change, and the drift that this causes, are listed first. It needs the guest's name
typed, or in --allow-loss. A guest that was running is started again.`,
		Example: `  pvefleet snapshot rollback db-01 before-upgrade
  pvefleet snapshot rollback db-01 before-upgrade --yes --allow-loss db-01`,
		Args: cobra.ExactArgs(2),
	}
	flags := a.snapshotAction(journal.Rollback, cmd)
	flags.addWait(cmd)
	flags.addEdit(cmd)
	cmd.Flags().StringArrayVar(&flags.allowLoss, "allow-loss", nil, "with --yes, allow the guest of this `NAME` to lose its newer data")
	cmd.Flags().Bool("start", false, "start it afterwards even if it is off now; --start=false leaves it off")
	return cmd
}

func (a *app) snapshotDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete NAME SNAPSHOT",
		Short:   "Delete a snapshot",
		Long:    "Deletes the snapshot. The guest's present data and its other snapshots are kept.",
		Example: "  pvefleet snapshot delete db-01 before-upgrade",
		Args:    cobra.ExactArgs(2),
	}
	a.snapshotAction(journal.DeleteSnapshot, cmd)
	return cmd
}
