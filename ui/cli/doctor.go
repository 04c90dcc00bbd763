package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pvefleet/model"
	"pvefleet/model/workflow/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	var bugReport bool
	command := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Check the set-up, or find out why a guest is not up",
		Long: `Checks Terraform and the provider, the credentials, the certificate, the privileges
that this root needs, the nodes and datastores, SSH for snippets, the guest agents,
the state, and what git tracks. It changes nothing, and prints a fix for each fault.
A failed check gives exit status 3.

With a guest's name, it finds out why that guest is not up. It goes through the node,
the last task, locks, the boot disk, snippets, the bridge and VLAN, the agent, the
address, cloud-init and the file systems, and stops at the first cause (exit status 3).

--report prints what a bug report needs: versions, the calls that failed, and the
shape of the replies. It holds no secret, name or address.`,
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
				err = a.printExamination(report)
			}
			if err != nil {
				return err
			}
			return report.Verdict(a.session.Force)
		},
	}
	command.Flags().BoolVar(&bugReport, "report", false, "print what a bug report needs, with no secret, name or address")
	return command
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
