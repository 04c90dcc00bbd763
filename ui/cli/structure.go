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
		Use:   "adopt VMID... [FIELD=VALUE...]",
		Short: "Start to manage guests that are already on the cluster",
		Long: `Writes an entry from each guest's live configuration, and an import block to imports.tf.
Several guests make one edit and one undo step: all are adopted, or none. It says what
the first apply will do to each, and refuses when an entry cannot express every disk
and network device. FIELD=VALUE holds for all of them.

An import cannot tell which template a guest came from, so a resource with a clone block
would destroy it. Whatever would do that is added to the resource's ignore_changes,
unless you give --keep=false.`,
		Example: `  pvefleet adopt 500 --dry-run
  pvefleet adopt 503 --name mail-01
  pvefleet adopt 500 501 502 tags+=legacy`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			vmids, rest, err := leadingVMIDs(args)
			if err == nil {
				request.Fields, err = parseAssignments(rest, nil, false)
			}
			if err != nil {
				return err
			}
			if options.NeedsConfigs = len(vmids) > 1; len(vmids) == 1 {
				options.Inspect = vmids[0]
			}
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) {
				return editor.AdoptMany(vmids, request)
			})
		},
	}
	cmd.Flags().StringVar(&request.Name, "name", "", "the `NAME` to give one guest, instead of its own")
	cmd.Flags().StringVar(&request.Collection, "into", "", "the map or list to write it to, by `NAME`")
	cmd.Flags().BoolVar(&request.Keep, "keep", true, "ignore changes to whatever would make the import recreate it")
	addDryRun(cmd, &options)
	return cmd
}

// leadingVMIDs reads the arguments before the first FIELD=VALUE. One argument may list several, as a script's output does.
func leadingVMIDs(args []string) (vmids []int, rest []string, err error) {
	for rest = args; len(rest) > 0 && (len(vmids) == 0 || !strings.Contains(rest[0], "=")); rest = rest[1:] {
		for _, word := range strings.Fields(strings.ReplaceAll(rest[0], ",", " ")) {
			vmid, err := strconv.Atoi(word)
			if err != nil || vmid <= 0 {
				return nil, nil, model.Errorf(model.ErrUsage, "%q is not a VMID: pvefleet status shows each guest's number", word)
			}
			vmids = append(vmids, vmid)
		}
	}
	return vmids, rest, nil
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
