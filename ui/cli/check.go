package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"pvefleet/model"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Run the guardrails on the files, with no plan",
		Long: `Checks each declared guest against Proxmox's rules, the other guests, the state and
the cluster: VMIDs, addresses, names, tags, disks, nodes, datastores, bridges and
templates. It also finds duplicate keys, misspelt fields and failed validation blocks.
What it cannot be sure of is a warning. A blocker gives exit status 3.`,
		Example: `  pvefleet check
  pvefleet check --offline --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			result, err := a.session.Checker().Check(ctx)
			if err != nil {
				return err
			}
			scope := "; the cluster was not asked"
			if result.ClusterChecked {
				scope = ", in the files and against the cluster"
			}
			if err := a.printFindings(result.Findings, fmt.Sprintf("Nothing wrong with %s%s.", model.Count(result.Guests, "guest"), scope)); err != nil {
				return err
			}
			return result.Verdict(a.session.Force)
		},
	}
}
