package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/workflow/editing"
)

func (a *app) undoCommand() *cobra.Command {
	var options editing.ScriptOptions
	var discard bool
	cmd := &cobra.Command{
		Use:   "undo",
		Short: "Undo the last edit",
		Long: `Undo the last edit that pvefleet saved in this root, and show the effect on each guest.
Run it again to undo the edit before that.

Later changes to the files are kept. If one of them touches the same lines, the undo is refused.`,
		Example: `  pvefleet undo --dry-run`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if discard {
				return a.runEdit(cmd, options, editing.Editor.Discard)
			}
			return a.runEdit(cmd, options, editing.Editor.Undo)
		},
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "drop the last edit from the undo history without changing the files")
	addDryRun(cmd, &options)
	return cmd
}
