package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

func (a *app) drainCommand() *cobra.Command {
	options := editing.ScriptOptions{NeedsConfigs: true}
	request := editing.DrainRequest{Targets: map[string]string{}}
	var moves, stays []string
	cmd := &cobra.Command{
		Use:   "drain NODE",
		Short: "Move guests off a node, or back to it",
		Long: `Edit the files to spread a node's VMs over the other nodes. The next apply migrates them.
Nodes are chosen by free memory, and members of a group are kept apart.

Guests that cannot move are listed with the reason. A drain never recreates a guest.
After the maintenance, --return moves the guests back and keeps any other edits.

Exits 3 and saves nothing if there is no room for a guest, or if no guest can move.`,
		Example: `  pvefleet drain pve1 --dry-run
  pvefleet drain pve1 --to pve2,pve3 --move db-01=pve3 --stay nas
  pvefleet drain pve1 --return`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch request.Node = strings.Join(args, ""); {
			case request.Node == "" && !request.Return:
				return model.Errorf(model.ErrUsage, "name the node, as in: pvefleet drain pve1")
			case cmd.Flags().Changed("to") && strings.TrimSpace(strings.Join(request.To, "")) == "":
				return model.Errorf(model.ErrUsage, "--to takes one or more nodes, as in: --to pve2,pve3")
			}
			for _, move := range moves {
				name, node, paired := strings.Cut(move, "=")
				if request.Targets[name] = node; !paired {
					return model.Errorf(model.ErrUsage, "--move takes NAME=NODE, not %q", move)
				}
			}
			for _, name := range stays {
				request.Targets[name] = editing.Stay
			}
			return a.runEdit(cmd, options, func(editor editing.Editor) (*editing.Proposal, error) { return editor.Drain(request) })
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&request.To, "to", nil, "move guests only to these `NODES`")
	flags.StringSliceVar(&moves, "move", nil, "move a guest to a given node, as `NAME=NODE`; repeatable")
	flags.StringSliceVar(&stays, "stay", nil, "do not move the guest `NAME`; repeatable")
	flags.BoolVar(&request.AddMigrate, "add-migrate", false, "add migrate = true to VMs that would otherwise be recreated")
	flags.BoolVar(&request.Return, "return", false, "move back the guests that a drain moved")
	cmd.MarkFlagsMutuallyExclusive("return", "to")
	cmd.MarkFlagsMutuallyExclusive("return", "move")
	addDryRun(cmd, &options)
	return cmd
}

// movesText lists the guests that stay on the node. The guests that move are listed with the edit's changes.
func movesText(moves []editing.Move) string {
	var lines []string
	for _, move := range moves {
		if move.To == "" {
			lines = append(lines, move.Name+" stays on "+move.From+": "+move.Reason)
		}
	}
	if slices.ContainsFunc(moves, func(move editing.Move) bool { return move.Obstacle == editing.NeedsMigrate }) {
		lines = append(lines, "To add migrate = true in the same edit, run it again with --add-migrate.")
	}
	return strings.Join(lines, "\n")
}
