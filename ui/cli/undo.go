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
		Short: "Take back the last edit",
		Long: `Takes back the last edit that pvefleet saved in this root, and prints what that will do to
each guest. Run it again for the edit before. Changes that were made elsewhere since then
are kept; if one touched the same lines, it refuses.`,
		Example: `  pvefleet undo --dry-run`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if discard {
				return a.runEdit(cmd, options, editing.Editor.Discard)
			}
			return a.runEdit(cmd, options, editing.Editor.Undo)
		},
	}
	cmd.Flags().BoolVar(&discard, "discard", false, "forget the last edit, and leave the files as they are")
	addDryRun(cmd, &options)
	return cmd
}
