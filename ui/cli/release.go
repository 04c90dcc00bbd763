package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/workflow/editing"
)

func (a *app) releaseCommand() *cobra.Command {
	var options editing.ScriptOptions
	cmd := &cobra.Command{
		Use:   "release NAME",
		Short: "Stop managing a guest without destroying it",
		Long: `Delete a guest's entry, and add blocks to moved.tf so that the next apply only removes the
guest from the state. The guest and its snippets stay on the cluster.`,
		Example: `  pvefleet release legacy-01 --dry-run`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Release(args[0]) })
		},
	}
	addDryRun(cmd, &options)
	return cmd
}
