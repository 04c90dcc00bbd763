package cli

import (
	"context"
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/workflow/doctor"
)

func (a *app) examineGuest(ctx context.Context, name string) (doctor.GuestReport, error) {
	member, err := a.findGuest(ctx, name)
	if err != nil {
		return doctor.GuestReport{}, err
	}
	return a.session.ExamineGuest(ctx, member)
}

func (a *app) doctorGuest(ctx context.Context, name string) error {
	report, err := a.examineGuest(ctx, name)
	if err != nil {
		return err
	}
	if a.json {
		err = printJSON(a, struct {
			Name     string          `json:"name"`
			VMID     *int            `json:"vmid"`
			IP       *string         `json:"ip"`
			Cause    *model.Finding  `json:"cause"`
			Findings []model.Finding `json:"findings"`
			Checks   []doctor.Check  `json:"checks"`
		}{report.Name, orNull(report.VMID), orNull(report.IP), report.Cause(), orEmpty(report.Findings()), report.Checks})
	} else {
		a.print(guestReportText(report))
	}
	if err == nil && report.Verdict(a.session.Force) != nil {
		// The report has said it all.
		return passedStatus(exitStatus(model.ErrRefused))
	}
	return err
}

func guestReportText(report doctor.GuestReport) string {
	var text strings.Builder
	for _, check := range report.Checks {
		fmt.Fprintf(&text, "%-8s %-13s %s\n", check.Status, check.Name, check.Summary)
	}
	for _, finding := range report.Findings() {
		if finding.Severity == model.Blocker {
			finding.Severity = "cause"
		}
		text.WriteString("\n" + findingsText([]model.Finding{finding}))
	}
	if report.Cause() == nil {
		text.WriteString("\n" + report.Conclusion())
	}
	return text.String()
}
