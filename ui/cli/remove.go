package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/workflow/editing"
)

func (a *app) removeCommand() *cobra.Command {
	var options editing.ScriptOptions
	cmd := &cobra.Command{
		Use:   "remove NAME...",
		Short: "Delete guests from the files",
		Long: `Deletes each guest's entry, so that the next apply destroys the guest and its disks.
To keep a guest and only stop managing it, use release. Where guests are addressed by
their position, it says which others would shift.`,
		Example: `  pvefleet remove web-03 --dry-run`,
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) {
				return editor.Remove(editing.RemoveRequest{Guests: args})
			})
		},
	}
	addDryRun(cmd, &options)
	return cmd
}
