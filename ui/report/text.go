package report

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/review"
)

// Text returns a whole review as plain text.
func Text(r *review.Review) string {
	var t text
	t.line(0, "Plan: "+Title(r))
	if len(r.Findings) > 0 {
		t.line(0, "")
		t.findings(0, r.Findings)
	}
	if r.Errored {
		return t.String()
	}
	guests, others := Split(r.Changes)
	t.section("", len(guests))
	t.changes(guests)
	t.section("Other resources", len(others))
	t.changes(others)
	t.section("Outputs", len(r.Outputs))
	for _, output := range r.Outputs {
		t.line(0, heading(Verb(review.Change{Impact: output.Impact}), output.Name, ""))
	}
	t.section(DriftTitle, len(r.Drift))
	for _, drift := range r.Drift {
		t.line(2, drift.Name+"  "+DriftText(drift))
	}
	nodes, loads := NodeLoads(r.Capacity)
	t.section(CapacityTitle(r), len(nodes))
	for i, node := range nodes {
		t.line(2, node+"  "+loads[i])
	}
	t.section(SkippedTitle(r), len(r.Skipped))
	for _, check := range r.Skipped {
		t.line(2, check)
	}
	if providers := Providers(r); providers != "" {
		t.line(0, "")
		t.line(0, "Provider: "+providers)
	}
	return t.String()
}

// Changes returns the consequences of an edit as plain text, or "" when it has none.
func Changes(changes []review.Change) string {
	var t text
	t.changes(changes)
	return t.String()
}

type text struct {
	strings.Builder
	fixes shownFixes
}

func (t *text) line(indent int, line string) {
	t.WriteString(strings.TrimRight(strings.Repeat(" ", indent)+redact.Printable(line), " ") + "\n")
}

func (t *text) section(title string, size int) {
	if size == 0 {
		return
	}
	t.line(0, "")
	if title != "" {
		t.line(0, title)
	}
}

func heading(verb, name, headline string) string {
	return fmt.Sprintf("%-*s %s  %s", VerbWidth, verb, name, headline)
}

func (t *text) changes(changes []review.Change) {
	for _, group := range Groups(changes) {
		first := group.Changes[0]
		if len(group.Changes) == 1 {
			t.line(0, heading(Verb(first), first.Name, Headline(first)))
		} else {
			t.line(0, heading(Verb(first), group.Count(), ""))
		}
		for _, reason := range group.Reasons {
			t.line(4, reason)
		}
		if len(group.Changes) == 1 {
			t.details(4, group, first)
			continue
		}
		t.findings(4, group.Findings)
		for _, change := range group.Changes {
			t.line(4, change.Name+"  "+Headline(change))
			t.details(8, group, change)
		}
	}
}

func (t *text) details(indent int, group Group, change review.Change) {
	for _, difference := range group.furtherDifferences(change) {
		t.line(indent, DifferenceText(change, difference))
	}
	t.findings(indent, change.Findings)
}

func (t *text) findings(indent int, findings []model.Finding) {
	for _, finding := range findings {
		lines := strings.Split(string(finding.Severity)+": "+strings.TrimSpace(finding.Message), "\n")
		if finding.Fix != "" {
			lines = append(lines, strings.Split("Fix: "+t.fixes.once(finding.Fix), "\n")...)
		}
		for i, line := range lines {
			t.line(indent+2*min(i, 1), line)
		}
	}
}

// shownFixes holds the multi-line fixes that a report has already printed, such as the commands that grant a privilege.
type shownFixes []string

// once returns a long fix the first time, and refers to it after that.
func (s *shownFixes) once(fix string) string {
	switch {
	case !strings.Contains(fix, "\n"):
	case slices.Contains(*s, fix):
		return "The same commands as above."
	default:
		*s = append(*s, fix)
	}
	return fix
}
