package apply

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

const (
	// textIndent is the column of the names, after a verb.
	textIndent = report.VerbWidth + 2
	// namesOnTop is the most names shown before the description. More are shown as a count, and listed after it.
	namesOnTop = 8
	// With more changes than maxWarnedSeparately, warnings with the same code are merged.
	maxWarnedSeparately = 2
)

// changeLines draws every change of a plan, the worst first, each kind with its warnings.
func changeLines(reviewed *review.Review, rolling bool, width int) []string {
	var losses, downtimes, rest []review.Change
	for _, change := range reviewed.Changes {
		switch {
		case change.LosesData():
			losses = append(losses, change)
		case change.HasDowntime():
			downtimes = append(downtimes, change)
		default:
			rest = append(rest, change)
		}
	}
	lines := slices.Concat(
		entryLines(losses, width), entryLines(downtimes, width), groupWarnings(reviewed, rolling, width),
		kit.Findings(warningsOf(slices.Concat(losses, downtimes)), width),
		entryLines(rest, width), kit.Findings(warningsOf(rest), width),
	)
	for _, output := range reviewed.Outputs {
		lines = append(lines, entryLines([]review.Change{{Impact: output.Impact, Name: "output " + output.Name}}, width)...)
	}
	return lines
}

func entryLines(changes []review.Change, width int) (lines []string) {
	for _, entry := range report.Entries(changes) {
		first, names := entry.Changes[0], make([]string, len(entry.Changes))
		for i, change := range entry.Changes {
			names[i] = redact.Printable((&applying.Step{Change: change}).Label())
		}
		style := kit.Strong
		if !first.Guest && first.Harm == "" {
			style = kit.Dim
		}
		who, text := strings.Join(names, ", "), redact.Printable(entry.Text)
		room := width - textIndent
		var block []string
		switch {
		case len(names) > namesOnTop:
			count := report.Group{Changes: entry.Changes}.Count()
			block = slices.Concat([]string{style.Of(count)}, kit.WrapWords(text, room), kit.Dim.Lines(kit.WrapWords(who, room)))
		case kit.Width(who)+2+kit.Width(text) <= room:
			block = []string{style.Of(who) + "  " + text}
		default:
			block = slices.Concat(style.Lines(kit.WrapWords(who, room)), kit.WrapWords(text, room))
		}
		margin := " " + verbStyle(first).Of(kit.Fit(report.Verb(first), report.VerbWidth)) + " "
		for _, line := range block {
			lines, margin = append(lines, margin+line), strings.Repeat(" ", textIndent)
		}
	}
	return lines
}

func verbStyle(change review.Change) kit.Style {
	if change.Guest {
		return kit.ChangeStyle(change, kit.Good)
	}
	return kit.ChangeStyle(change, kit.Dim)
}

// warningsOf merges warnings by code, so that a large plan does not repeat one for each guest.
func warningsOf(changes []review.Change) (warnings []model.Finding) {
	others := map[string][]string{}
	for _, change := range changes {
		for _, finding := range change.Findings {
			if finding.Severity != model.Warning {
				continue
			}
			if _, seen := others[finding.Code]; seen && len(changes) > maxWarnedSeparately {
				others[finding.Code] = append(others[finding.Code], change.Name)
			} else {
				others[finding.Code], warnings = nil, append(warnings, finding.Naming(change.Name))
			}
		}
	}
	for i, warning := range warnings {
		if names := slices.Compact(others[warning.Code]); len(names) > 0 {
			warnings[i].Message += fmt.Sprintf(" (similar for %s)", model.FirstNames(names, namesOnTop))
		}
	}
	return warnings
}
