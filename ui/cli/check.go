package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/roots"
	"pvefleet/model/workflow/checking"
	"pvefleet/ui/session"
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

func (a *app) checkAll(ctx context.Context, opened *session.Roots) error {
	sessions, active := opened.Environments(), opened.Sessions()
	targets := make([]checking.Target, len(sessions))
	for i, s := range sessions {
		targets[i] = checking.Target{Name: s.RootName(), VarFile: roots.LastOf(s.VarFiles), Checker: s.Checker()}
		if !slices.Contains(active, s) {
			// The root's state belongs to another variable file.
			targets[i].Checker.State = nil
		}
	}
	results := checking.All(ctx, targets)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	sum, findings := checking.Result{ClusterChecked: true}, []rootFinding{}
	for i, result := range results {
		sum.Findings, sum.Guests = append(sum.Findings, prefixWithRoot(sessions[i], result.Findings)...), sum.Guests+result.Guests
		sum.ClusterChecked = sum.ClusterChecked && result.ClusterChecked
		findings = append(findings, findingsOf(sessions[i], result.Findings)...)
	}
	if a.json {
		return cmp.Or(printJSON(a, struct {
			Findings []rootFinding `json:"findings"`
		}{findings}), sum.Verdict(a.session.Force))
	}
	counted := model.Count(sum.Guests, "guest") + " in " + model.Count(len(active), "root")
	a.print(cmp.Or(findingsText(sum.Findings), nothingWrong(counted, sum)))
	return sum.Verdict(a.session.Force)
}
