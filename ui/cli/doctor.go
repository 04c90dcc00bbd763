package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var bugReport bool
	command := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check your setup, or find out why a guest is not up",
		Long: `Check Terraform, the provider, credentials, the certificate, privileges, nodes, datastores,
SSH for snippets, guest agents, the state, and what git tracks. Each problem comes with a
fix, and nothing is changed. Exits 3 if a check fails.

With NAME, find out why that guest is not up. This checks its node, last task, locks, boot
disk, snippets, bridge and VLAN, agent, address, cloud-init and file systems. It stops at
the first cause and exits 3.

With --report, print details for a bug report: versions, failed requests and the structure
of the responses. The report contains no secrets, names or addresses.`,
		Example: `  pvefleet doctor
  pvefleet doctor --ca-file pve-root-ca.pem --json
  pvefleet doctor web-01
  pvefleet doctor --report > report.txt`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			ctx, stop := interruptible(cmd)
			defer stop()
			if bugReport {
				return a.doctorReport(ctx, cmd.Root().Version, names)
			}
			if len(names) > 0 {
				return a.doctorGuest(ctx, names[0])
			}
			report, err := a.session.Examine(ctx)
			if err == nil {
				err = a.printDoctorReport(report)
			}
			if err != nil {
				return err
			}
			return report.Verdict(a.session.Force)
		},
	}
	command.Flags().BoolVar(&bugReport, "report", false, "print details for a bug report, without secrets, names or addresses")
	return command
}

func (a *app) printDoctorReport(report doctor.Report) error {
	if a.json {
		return printJSON(a, struct {
			Findings []model.Finding `json:"findings"`
			Checks   []doctor.Check  `json:"checks"`
		}{lists.OrEmpty(report.Findings()), report.Checks})
	}
	a.print(checksText(report.Checks, report.Findings()) + "\n" + report.Summary() + ".")
	return nil
}

// checkColumns formats a check's status, name and summary.
const checkColumns = "%-8s %-13s %s"

func checksText(checks []doctor.Check, findings []model.Finding) string {
	var text strings.Builder
	for _, check := range checks {
		fmt.Fprintf(&text, checkColumns+"\n", check.Status, check.Name, check.Summary)
	}
	for _, finding := range findings {
		text.WriteString("\n" + findingsText([]model.Finding{finding}))
	}
	return text.String()
}
