package cli

import (
	"context"
	"slices"

	"pvefleet/model"
	"pvefleet/model/lists"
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
		}{report.Name, orNull(report.VMID), orNull(report.IP), report.Cause(), lists.OrEmpty(report.Findings()), report.Checks})
	} else {
		a.print(guestReportText(report))
	}
	if err == nil && report.Verdict(a.session.Force) != nil {
		// The report already shows the cause, so no error is printed.
		return silentExit(exitStatus(model.ErrRefused))
	}
	return err
}

func guestReportText(report doctor.GuestReport) string {
	findings := slices.Clone(report.Findings())
	for i := range findings {
		if findings[i].Severity == model.Blocker {
			findings[i].Severity = "cause"
		}
	}
	text := checksText(report.Checks, findings)
	if report.Cause() == nil {
		text += "\n" + report.Conclusion()
	}
	return text
}
