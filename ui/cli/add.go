package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

func (a *app) addCommand() *cobra.Command {
	options := editing.ScriptOptions{NeedsConfigs: true}
	var request editing.AddRequest
	cmd := &cobra.Command{
		Use:   "add NAME [FIELD=VALUE...]",
		Short: "Add guests, with free VMIDs and addresses",
		Long: `Add a guest to the files, formatted like the entries around it.

With --like, the guest is a copy of another. Otherwise it uses the declared defaults, and
takes the other values from a neighbouring entry. It gets the next VMID and address that
are free in the files, the state and the cluster.

See "pvefleet set --help" for the FIELD=VALUE syntax.`,
		Example: `  pvefleet add web-03 --like web-01 --count 3 --spread
  pvefleet add cache-01 memory_mb=4G tags=role-cache
  pvefleet add dns-01 --into lxc_workloads`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Name = args[0]; strings.Contains(request.Name, "=") {
				return model.Errorf(model.ErrUsage, "the new guest's name must come first, as in: pvefleet add web-03 memory_mb=8G")
			}
			if request.Count < 1 {
				return model.Errorf(model.ErrUsage, "--count takes a number of 1 or more, not %d", request.Count)
			}
			if request.Assignments, err = parseAssignments(args[1:], nil, false); err != nil {
				return err
			}
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Add(request) })
		},
	}
	cmd.Flags().StringVar(&request.Like, "like", "", "copy the guest `NAME`")
	cmd.Flags().IntVar(&request.Count, "count", 1, "add `N` guests with consecutive names")
	cmd.Flags().StringVar(&request.Into, "into", "", "`NAME` of the map or list to add to")
	cmd.Flags().BoolVar(&request.Spread, "spread", false, "spread the guests over the nodes that have room")
	addDryRun(cmd, &options)
	return cmd
}
