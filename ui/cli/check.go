package cli

import (
	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/checking"
)

func (a *app) checkCommand() *cobra.Command {
	return a.withAllRoots(a.checkAll, &cobra.Command{
		Use:   "check",
		Short: "Check the files for mistakes, without a plan",
		Long: `Check each declared guest against Proxmox's rules, the other guests, the state and the
cluster. This covers VMIDs, addresses, names, tags, disks, nodes, datastores, bridges,
templates, duplicate keys, misspelt fields and validation blocks.

With --all-roots, also find VMIDs, addresses and MACs used by two roots on one cluster.

Exits 3 if there is a blocker. A problem that cannot be confirmed is a warning.`,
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
	return "Nothing wrong with " + counted + "; the cluster was not checked."
}
