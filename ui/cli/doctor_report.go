package cli

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/doctor"
)

func (a *app) doctorReport(ctx context.Context, version string, names []string) error {
	calls := a.session.RecordCalls()
	report, err := a.session.BugReport(ctx)
	if err != nil {
		return err
	}
	for _, name := range names {
		// The error may contain names, so it goes to stderr and not into the report.
		if guest, err := a.examineGuest(ctx, name); err != nil {
			a.note("The report has no steps for the guest: %v", err)
		} else {
			report.Guest = guest.Outcomes()
		}
	}
	own := doctor.Fact{Name: "pvefleet", Value: fmt.Sprintf("%s, %s/%s, %s", version, runtime.GOOS, runtime.GOARCH, runtime.Version())}
	report.Setup, report.Calls = slices.Insert(report.Setup, 0, own), lists.OrEmpty(calls())
	if a.json {
		return printJSON(a, report)
	}
	a.print(bugReportText(report))
	return nil
}

func bugReportText(report doctor.BugReport) string {
	var setup, failed, unreadable, answered []string
	for _, fact := range report.Setup {
		setup = append(setup, fmt.Sprintf("%-11s %s", fact.Name, fact.Value))
	}
	for _, call := range report.Calls {
		route := call.Route + " (" + model.Count(call.Count, "call") + ")"
		switch {
		case call.Failure != "":
			failed = append(failed, route+": "+call.Failure)
		case call.Unreadable:
			unreadable = append(unreadable, route, "  "+call.Shape)
		default:
			answered = append(answered, route, "  "+call.Shape)
		}
	}
	text := "pvefleet bug report. It contains no secret, name or address.\n" + reportSection("Set-up", setup) +
		reportSection("Checks", outcomeLines(report.Checks))
	if len(report.Guest) > 0 {
		text += reportSection("Steps for one guest", outcomeLines(report.Guest))
	}
	return text + reportSection("Calls that failed", failed) + reportSection("Replies that could not be read", unreadable) +
		reportSection("Other replies (* marks omitted keys)", answered)
}

func outcomeLines(outcomes []doctor.CheckOutcome) (lines []string) {
	for _, outcome := range outcomes {
		line := fmt.Sprintf(checkColumns, outcome.Status, outcome.Name, strings.Join(outcome.Codes, ", "))
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func reportSection(title string, lines []string) string {
	if len(lines) == 0 {
		lines = []string{"none"}
	}
	return "\n" + title + "\n  " + strings.Join(lines, "\n  ") + "\n"
}
