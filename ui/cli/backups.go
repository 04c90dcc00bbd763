package cli

import (
	"cmp"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

// storedBackup is one entry of `backups --json`.
type storedBackup struct {
	Name         *string    `json:"name"`
	VMID         int        `json:"vmid"`
	VolID        string     `json:"volid"`
	Created      *time.Time `json:"created"`
	Size         model.Size `json:"size"`
	Protected    bool       `json:"protected"`
	Kind         model.Kind `json:"kind"`
	Storage      string     `json:"storage"`
	Own          bool       `json:"by_pvefleet"`
	Gone         bool       `json:"guest_gone"`
	Verification *string    `json:"verification"`
}

type backupsDocument struct {
	// Backups is null if none is visible but some may exist.
	Backups []storedBackup `json:"backups"`
	Unknown *string        `json:"unknown"`
}

func backupsDocumentOf(list watching.BackupList) backupsDocument {
	document := backupsDocument{Unknown: orNull(list.Unknown)}
	if list.Unknown == "" {
		document.Backups = []storedBackup{}
	}
	for _, b := range list.Backups {
		document.Backups = append(document.Backups, storedBackup{
			Name: orNull(b.Name), VMID: b.VMID, VolID: b.VolID, Created: orNull(b.Created.UTC()), Size: b.Size, Protected: b.Protected,
			Kind: b.Kind, Storage: b.Storage, Own: b.Own(), Gone: b.Gone, Verification: orNull(b.Verification),
		})
	}
	return document
}

func (a *app) backupsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backups [NAME...]",
		Short: "List backups, including those of deleted guests",
		Long: `List the backups on every storage, newest first. No Terraform root is required.

NAME is a guest's name, resource address or VMID. For a deleted guest, use its VMID or
the name in its backups' notes.`,
		Example: `  pvefleet backups
  pvefleet backups db-01 --json`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			list, err := a.listBackups(ctx, names)
			if err != nil {
				return err
			}
			switch {
			case list.Unknown != "" && len(list.Backups) == 0:
				a.note("Cannot tell whether there are backups: %s. Run `pvefleet doctor` for details.", list.Unknown)
			case list.Unknown != "":
				a.note("There may be more backups: %s.", list.Unknown)
			case len(list.Backups) == 0:
				a.note("There are no backups.")
			}
			if a.json {
				return printJSON(a, backupsDocumentOf(list))
			}
			a.printStoredBackups(list.Backups)
			return nil
		},
	}
	cmd.AddCommand(a.deleteBackupsCommand())
	return cmd
}

func (a *app) listBackups(ctx context.Context, names []string) (watching.BackupList, error) {
	directory, err := a.directory(ctx)
	if err != nil {
		return watching.BackupList{}, err
	}
	return directory.Backups(ctx, names)
}

func (a *app) printStoredBackups(backups []watching.ListedBackup) {
	if len(backups) == 0 {
		return
	}
	rows := [][]string{{"NAME", "ID", "AGE", "SIZE", "VOLID", "REMARKS"}}
	for _, b := range backups {
		var remarks []string
		add := func(applies bool, remark string) {
			if applies {
				remarks = append(remarks, remark)
			}
		}
		add(b.Damaged(), "failed verification")
		add(b.Gone, "guest is gone")
		add(b.Own(), "by pvefleet")
		add(b.Protected, "protected")
		age := model.ShortDuration(time.Since(b.Created))
		rows = append(rows, []string{b.Name, strconv.Itoa(b.VMID), age, b.Size.String(), b.VolID, strings.Join(remarks, ", ")})
	}
	a.printTable(rows)
}

func (a *app) deleteBackupsCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "delete VOLID...",
		Short: "Delete backups that pvefleet created",
		Long: `Delete backups that pvefleet created. They are protected, so retention rules never prune
them. Other backups cannot be deleted with this command.

You are asked to confirm, unless you pass --yes.`,
		Example: `  pvefleet backups delete pbs:backup/vm/121/2026-01-31T09:12:40Z`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, volids []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			chosen, err := a.confirmDelete(ctx, volids, yes)
			if err != nil {
				return err
			}
			cluster, err := a.session.Cluster()
			if err != nil {
				return err
			}
			for _, backup := range chosen {
				if err := cluster.DeleteBackup(ctx, backup.Backup); err != nil {
					return err
				}
				a.print("Deleted " + backup.VolID)
			}
			if a.json {
				return printJSON(a, backupsDocumentOf(watching.BackupList{Backups: chosen}))
			}
			return nil
		},
	}
	addYesFlag(cmd, &yes)
	return cmd
}

func (a *app) confirmDelete(ctx context.Context, volids []string, yes bool) ([]watching.ListedBackup, error) {
	if a.session.ReadOnly {
		return nil, model.ErrReadOnly
	}
	list, err := a.listBackups(ctx, nil)
	if err != nil {
		return nil, err
	}
	chosen, err := list.Deletable(volids)
	if err != nil || yes {
		return chosen, err
	}
	a.printStoredBackups(chosen)
	for _, backup := range chosen {
		if backup.Gone {
			a.note("%s is gone, so this may be the only copy of its data.", cmp.Or(backup.Name, "Guest "+strconv.Itoa(backup.VMID)))
		}
	}
	if !a.canAsk() {
		return nil, confirmation{verb: "deleted"}.noTerminal()
	}
	answer, err := a.ask(ctx, "Delete "+model.Count(len(chosen), "backup")+" permanently? Type yes:")
	if err == nil && !strings.EqualFold(answer, "yes") {
		err = model.Errorf(model.ErrRefused, "nothing was deleted")
	}
	return chosen, err
}
