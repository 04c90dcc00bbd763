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
		Short: "Change guests' fields, or a variable",
		Long: `Change values in the files, and show the diff and its effect on each guest. Comments and
formatting are kept.

FIELD is the name in your file (memory, disks.1.size_gb), or one of these, which work in
any layout: vmid, node, cores, memory_mb, disk_gb, ip, gateway, tags. Sizes can have a
unit (8G). FIELD+=VALUE and FIELD-=VALUE add to and remove from a list.

If other guests share the value, it is overridden for the named guests only. If the files
allow no override, the command exits 3; pass --shared to change the value for all.

To change a variable of the root, omit NAME and pass var.NAME=VALUE.`,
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
				return model.Errorf(model.ErrUsage, "specify what to change, as in: pvefleet set db-01 memory_mb=8G")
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
	cmd.Flags().StringSliceVar(&unset, "unset", nil, "remove a `FIELD`, so that its default applies; repeatable")
	cmd.Flags().BoolVar(&shared, "shared", false, "change a shared value for all guests that use it")
	addDryRun(cmd, &options)
	return cmd
}
