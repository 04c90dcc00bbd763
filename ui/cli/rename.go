package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model/workflow/editing"
)

func (a *app) renameCommand() *cobra.Command {
	var options editing.ScriptOptions
	cmd := &cobra.Command{
		Use:   "rename OLD NEW",
		Short: "Rename a guest without recreating it",
		Long: `Change a guest's name and key, and add a moved block to moved.tf for each resource and
module that uses the key. You get a warning if the guest would still restart or be recreated.

If OLD is a key that is only part of the name, like "web" in "prod-web", NEW replaces
that part.`,
		Example: `  pvefleet rename web-02 api-01 --dry-run`,
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) {
				return editor.Rename(editing.RenameRequest{Guest: args[0], NewName: args[1]})
			})
		},
	}
	addDryRun(cmd, &options)
	return cmd
}
