package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/checking"
)

func (a *app) checkCommand() *cobra.Command {
	return a.withAllRoots(a.checkAll, &cobra.Command{
		Use:   "check",
		Short: "Run the guardrails on the files, with no plan",
		Long: `Checks each declared guest against Proxmox's rules, the other guests, the state and
the cluster: VMIDs, addresses, names, tags, disks, nodes, datastores, bridges and
templates. It also finds duplicate keys, misspelt fields and failed validation blocks.
What it cannot be sure of is a warning. A blocker gives exit status 3.
With --all-roots, it also finds VMIDs, addresses and MACs that two roots on one cluster share.`,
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
			if err := a.printFindings(result.Findings, nothingWrong(model.Count(result.Guests, "guest"), result)); err != nil {
				return err
			}
			return result.Verdict(a.session.Force)
		},
	})
}

func nothingWrong(counted string, result checking.Result) string {
	if result.ClusterChecked {
		return "Nothing wrong with " + counted + ", in the files and against the cluster."
	}
	return "Nothing wrong with " + counted + "; the cluster was not asked."
}
