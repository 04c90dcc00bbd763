package form

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/impact"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// allFindings joins the guardrails' findings with those of the changes, worst first.
func allFindings(proposal *editing.Proposal) []model.Finding {
	findings := slices.Clone(proposal.Findings)
	for _, change := range proposal.Changes {
		for _, finding := range change.Findings {
			finding.Address = change.Address
			findings = append(findings, finding.Naming(change.Name))
		}
	}
	check.Sort(findings)
	return findings
}

// findingLines draws up to most findings. It merges findings that differ only in the guest.
func findingLines(findings []model.Finding, width, most int) []string {
	var merged []model.Finding
	guests := map[model.Finding][]string{}
	for _, finding := range findings {
		common := model.Finding{Severity: finding.Severity, Message: finding.WithoutName().Message, Fix: finding.Fix}
		if guests[common] == nil {
			merged = append(merged, common)
		}
		guests[common] = append(guests[common], finding.Guest)
	}
	merged = merged[:max(min(len(merged), most), 0)]
	for i, finding := range merged {
		if names := namesOrCount(guests[finding], 8); guests[finding][0] != "" {
			merged[i] = finding.Naming(names)
		}
	}
	return kit.Findings(merged, width)
}

// changeLines draws what an edit does to each guest, and why.
func changeLines(changes []review.Change, width int) []string {
	var lines []string
	for _, group := range report.Groups(changes) {
		for _, change := range group.Changes {
			line := " " + kit.ChangeStyle(change, kit.Good).Of(kit.Fit(report.Verb(change), report.VerbWidth)) + " " +
				kit.Strong.Of(redact.Printable(change.Name)) + "  " + redact.Printable(report.FullHeadline(change))
			lines = append(lines, kit.Wrap(line, width, 4)...)
		}
		for _, reason := range group.Reasons {
			lines = append(lines, kit.Wrap("     "+redact.Printable(reason), width, 0)...)
		}
	}
	return lines
}

var verbs = map[impact.Impact]string{
	impact.Destroy: "destroys", impact.Recreate: "recreates", impact.Unknown: "unknown effect on",
	impact.Stop: "stops", impact.Restart: "restarts",
}

// consequence summarises the worst impact of the changes, and names the guests.
func consequence(changes []review.Change) string {
	changes = slices.DeleteFunc(slices.Clone(changes), func(c review.Change) bool { return !c.Guest || c.Impact == impact.None })
	if len(changes) == 0 {
		return kit.Dim.Of("changes no guest")
	}
	worst := changes[0]
	var names []string
	for _, change := range changes {
		if change.Impact == worst.Impact {
			names = append(names, change.Name)
		}
	}
	words := cmp.Or(verbs[worst.Impact], string(worst.Impact)+"s") + " " + namesOrCount(names, 2)
	switch {
	case worst.Impact.Deletes():
	case len(worst.Loses) > 0:
		words = "detaches " + worst.Loses[0]
	case worst.Uncertain:
		words = "may restart " + namesOrCount(names, 2)
	case worst.HardStop && len(names) == 1:
		words = "hard stop: " + names[0]
	case worst.HardStop:
		words += " (hard stop)"
	case worst.Impact == impact.Create:
		words = "not created yet"
	case report.Migrates(worst):
		words = "migrates " + namesOrCount(names, 2) + " live"
	case worst.Impact == impact.Update && len(names) == 1:
		words = "no downtime"
	case worst.Impact == impact.Update:
		words = "no downtime: " + namesOrCount(names, 2)
	}
	if backups := report.WorstBackup(slices.DeleteFunc(changes, func(c review.Change) bool { return !c.LosesData() })); backups != "" {
		words += ", " + backups
	}
	if slices.ContainsFunc(worst.Differences, func(d impact.Difference) bool { return d.RerunsCloudInit }) {
		words += ", cloud-init runs again"
	}
	return kit.ChangeStyle(worst, kit.Good).Of(report.Sign(worst) + " " + redact.Printable(words))
}

// namesOrCount lists names, or counts them when there are more than most.
func namesOrCount(names []string, most int) string {
	if len(names) > most {
		return model.Count(len(names), "guest")
	}
	return strings.Join(names, ", ")
}
