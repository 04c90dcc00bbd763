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
		Short: "Update the files to match a guest's drift",
		Long: `Write changes made in Proxmox into each guest's entry, so the next apply keeps them.
This includes network devices and disks added by hand. You get a warning for any change
that the entry has no field for.

Run "pvefleet status" to see which guests have drifted.`,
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
