package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

func (a *app) renameCommand() *cobra.Command {
	var options editing.ScriptOptions
	cmd := &cobra.Command{
		Use:   "rename OLD NEW",
		Short: "Rename a guest, and keep it",
		Long: `Changes a guest's name and its key, and writes a moved block to moved.tf for every
resource and module that is keyed by it. It says so if the guest would still be
restarted or recreated. When OLD is a key that is only part of the name, as "web" is of
"prod-web", NEW replaces that part.`,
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

func (a *app) adoptCommand() *cobra.Command {
	var options editing.ScriptOptions
	var request editing.AdoptRequest
	cmd := &cobra.Command{
		Use:   "adopt VMID [FIELD=VALUE...]",
		Short: "Start to manage a guest that is already on the cluster",
		Long: `Writes an entry from the guest's live configuration, and an import block to imports.tf.
It says what the first apply will do to the guest, and refuses when the entry cannot
express each of its disks and network devices.

An import cannot tell which template a guest came from, so a resource with a clone block
would destroy it. --keep adds what is needed to that resource's ignore_changes.`,
		Example: `  pvefleet adopt 500 --dry-run
  pvefleet adopt 503 --name mail-01 --keep`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.VMID, err = strconv.Atoi(strings.TrimSpace(args[0])); err != nil || request.VMID <= 0 {
				return model.Errorf(model.ErrUsage, "%q is not a VMID: pvefleet status shows each guest's number", args[0])
			}
			if request.Fields, err = parseAssignments(args[1:], nil, false); err != nil {
				return err
			}
			options.Inspect = request.VMID
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Adopt(request) })
		},
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "the `NAME` to give it, instead of its own")
	cmd.Flags().StringVar(&request.Collection, "into", "", "the map or list to write it to, by `NAME`")
	cmd.Flags().BoolVar(&request.Keep, "keep", false, "ignore changes to whatever would make the import recreate it")
	addDryRun(cmd, &options)
	return cmd
}

func (a *app) releaseCommand() *cobra.Command {
	var options editing.ScriptOptions
	cmd := &cobra.Command{
		Use:   "release NAME",
		Short: "Stop managing a guest, and leave it running",
		Long: `Deletes the guest's entry, and writes blocks to moved.tf that make the next apply forget
the guest instead of destroying it. Its own snippets are kept too.`,
		Example: `  pvefleet release legacy-01 --dry-run`,
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Release(args[0]) })
		},
	}
	addDryRun(cmd, &options)
	return cmd
}
