package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up before the first apply",
		Long: `Checks Terraform and the provider, the credentials, the certificate, the privileges
that this root needs, the nodes and datastores, SSH for snippets, the guest agents,
the state, and what git tracks. It changes nothing, and prints a fix for each fault.
A failed check gives exit status 3.`,
		Example: `  pvefleet doctor
  pvefleet doctor --ca-file pve-root-ca.pem --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			report, err := a.session.Examine(ctx)
			if err == nil {
				err = a.printExamination(report)
			}
			if err != nil {
				return err
			}
			return report.Verdict(a.session.Force)
		},
	}
}

func (a *app) printExamination(report doctor.Report) error {
	if a.json {
		return printJSON(a, struct {
			Findings []model.Finding `json:"findings"`
			Checks   []doctor.Check  `json:"checks"`
		}{orEmpty(report.Findings()), report.Checks})
	}
	var text strings.Builder
	for _, check := range report.Checks {
		fmt.Fprintf(&text, "%-8s %-13s %s\n", check.Status, check.Name, check.Summary)
	}
	for _, finding := range report.Findings() {
		text.WriteString("\n" + findingsText([]model.Finding{finding}))
	}
	a.print(text.String() + "\n" + report.Summary() + ".")
	return nil
}
