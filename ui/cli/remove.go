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
		Long: `Delete each guest's entry. The next apply destroys the guest and its disks. If guests are
addressed by index, the guests whose index would change are listed.

To stop managing a guest without destroying it, use "pvefleet release".`,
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
