package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

func (a *app) setCommand() *cobra.Command {
	var options editing.ScriptOptions
	var request editing.SetRequest
	var unset []string
	var shared bool
	cmd := &cobra.Command{
		Use:   "set NAME... FIELD=VALUE...",
		Short: "Change fields of guests, or a variable",
		Long: `Changes only the bytes of each value, and prints the diff and what it will do to each guest.

FIELD is spelled as in your file (memory, disks.1.size_gb), or is one of vmid, node,
cores, memory_mb, disk_gb, ip, gateway and tags, which are traced to wherever your files
keep them. Sizes may have a unit (8G). FIELD+=VALUE and FIELD-=VALUE change a list.

A value that other guests share is overridden for this one. Where the guest has no place
of its own, the exit status is 3; --shared then changes the value for all.
With no NAME, var.NAME=VALUE changes one of the root's variables.`,
		Example: `  pvefleet set db-01 memory_mb=16G cores=4
  pvefleet set web-01 web-02 tags+=public --dry-run
  pvefleet set --tag role-web memory_mb=8G
  pvefleet set db-01 --unset node
  pvefleet set var.nameservers=10.0.0.2,10.0.0.3`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			names := slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, "=") })
			if names < 0 {
				names = len(args)
			}
			request.Guests = args[:names]
			if request.Assignments, err = parseAssignments(args[names:], unset, shared); err != nil {
				return err
			}
			if len(request.Assignments) == 0 {
				return model.Errorf(model.ErrUsage, "say what to change, as in: pvefleet set db-01 memory_mb=8G")
			}
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) {
				if names == 0 && request.Tag == "" && strings.HasPrefix(request.Assignments[0].Field, "var.") {
					return editor.SetVariables(request.Assignments)
				}
				return editor.Set(request)
			})
		},
	}
	cmd.Flags().StringVar(&request.Tag, "tag", "", "change every guest that has this `TAG`")
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "delete a `FIELD`, so that its default holds; repeatable")
	cmd.Flags().BoolVar(&shared, "shared", false, "change a shared value where it is written, for all its guests")
	addDryRun(cmd, &options)
	return cmd
}
