package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/remedying"
)

func (a *app) acceptCommand() *cobra.Command {
	options := editing.ScriptOptions{NeedsConfigs: true}
	cmd := &cobra.Command{
		Use:   "accept NAME...",
		Short: "Write a guest's drift into the files",
		Long: `Writes what was changed in Proxmox into each guest's entry, so that the next apply keeps it.
That includes network devices and disks that were added by hand. It warns of
whatever has no place in the entry. pvefleet status shows which guests have drift.`,
		Example: `  pvefleet accept db-01 --dry-run`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) {
				return remedying.AcceptLive(editor, args)
			})
		},
	}
	addDryRun(cmd, &options)
	return cmd
}
