package plan

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/redact"
	"pvefleet/model/review"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// maxInDetail limits a list in the side pane, which cannot scroll.
const maxInDetail = 100

func plain(text string) string { return redact.Printable(text) }

func strong(text string) string {
	if text == "" {
		return ""
	}
	return kit.Strong.Of(plain(text))
}

func wrap(indent int, styled string, width int) []string {
	return kit.Wrap(strings.Repeat(" ", indent)+styled, width, 2)
}

func styleOf(change review.Change) kit.Style {
	switch {
	case change.Blocked(), change.Impact.Deletes(), change.LosesData():
		return kit.Danger
	case change.Impact == impact.Unknown:
		return kit.Odd
	case change.Impact.Interrupts(), change.HasDowntime():
		return kit.Caution
	case change.Impact == impact.Create:
		return kit.Good
	}
	return kit.Plain
}

func drawHead(change review.Change, name, headline string, width int) []string {
	verb := styleOf(change).Of(fmt.Sprintf("%-*s", report.VerbWidth, report.Verb(change)))
	return kit.Wrap(strings.TrimRight(" "+verb+" "+strong(name)+"  "+plain(headline), " "), width, 4)
}

func drawReasons(reasons []string, width int) (lines []string) {
	for _, reason := range reasons {
		lines = append(lines, wrap(5, plain(reason), width)...)
	}
	return lines
}

// withoutNotes drops the notes, which only the details show.
func withoutNotes(findings []model.Finding) []model.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f model.Finding) bool { return f.Severity == model.Note })
}

func drawFindings(indent int, findings []model.Finding, width int) []string {
	return kit.Shift(indent, kit.Findings(findings, width-indent))
}

// headline has every difference, except for a replacement, whose causes follow it.
func headline(change review.Change) string {
	if change.Impact.Deletes() {
		return report.Headline(change)
	}
	return report.FullHeadline(change)
}

func drawSingle(group report.Group, width int) []string {
	change := group.Changes[0]
	lines := drawHead(change, change.Name, headline(change), width)
	if !change.Routine() {
		lines = append(lines, drawReasons(group.Reasons, width)...)
	}
	return append(lines, drawFindings(4, withoutNotes(change.Findings), width)...)
}

func drawGroup(group report.Group, width int) []string {
	return slices.Concat(
		drawHead(group.Changes[0], group.Count(), group.Headline(), width),
		drawReasons(group.Reasons, width),
		drawFindings(4, withoutNotes(group.Findings), width),
	)
}

func drawMember(change review.Change, width int) []string {
	return append(wrap(5, strong(change.Name)+"  "+plain(headline(change)), width), drawFindings(6, withoutNotes(change.Findings), width)...)
}

func groupDetail(group report.Group, width int) []string {
	lines := append(drawGroup(group, width), "")
	for _, change := range group.Changes[:min(len(group.Changes), maxInDetail)] {
		lines = append(lines, drawMember(change, width)...)
	}
	return lines
}

// changeDetail draws everything that the review has on one change.
func changeDetail(change review.Change, width int) []string {
	lines := drawHead(change, change.Name, "", width)
	part := func(title string, texts ...string) {
		if texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == "" }); len(texts) == 0 {
			return
		}
		lines = append(lines, "", " "+kit.Accent.Of(title))
		for _, text := range texts {
			lines = append(lines, wrap(3, plain(text), width)...)
		}
	}
	if change.Guest {
		lines = append(lines, wrap(1, kit.Dim.Of(plain(change.Address)), width)...)
		lines = append(lines, wrap(1, plain(locationText(change)), width)...)
	}
	if len(change.Findings) > 0 {
		lines = append(append(lines, ""), kit.Findings(change.Findings, width)...)
	}
	part("Power", powerText(change))
	part("Loses", change.Loses...)
	part("Guests", affectedTexts(change)...)
	part("Because", change.Causes...)
	part("Forced by", change.ReplacePaths...)
	part("Moved from", change.PreviousAddress)
	part("New", change.Outline)
	differences := make([]string, len(change.Differences))
	for i, difference := range change.Differences {
		differences[i] = report.DifferenceText(change, difference)
	}
	part("Changes", differences...)
	return lines
}

func affectedTexts(change review.Change) (texts []string) {
	for _, guest := range change.Affects[:min(len(change.Affects), maxInDetail)] {
		texts = append(texts, fmt.Sprintf("%s (%d)", guest.Name, guest.VMID))
	}
	return texts
}

func locationText(change review.Change) string {
	var parts []string
	if change.VMID > 0 {
		parts = append(parts, fmt.Sprint("VMID ", change.VMID))
	}
	return strings.Join(slices.DeleteFunc(append(parts, change.Node, change.Live), func(part string) bool { return part == "" }), " · ")
}

func powerText(change review.Change) string {
	switch {
	case !change.HasDowntime():
		return ""
	case !change.Guest:
		return report.HarmText(change)
	case slices.ContainsFunc(change.Findings, func(f model.Finding) bool { return f.Code == "config-unread" }):
		return "Its settings could not be read, so it may restart or lose a disk that was attached by hand."
	case change.Impact == impact.Unknown:
		return "pvefleet has no rule for this change, so it may restart the guest."
	}
	down := "It is shut down cleanly"
	switch {
	case change.Uncertain:
		return "It may restart: that depends on its hotplug setting and pending changes in Proxmox, which were not read."
	case change.HardStop && change.After.Kind == model.KindLXC:
		down = "It is stopped with no shutdown"
	case change.HardStop:
		down = "Its power is cut with no shutdown, since its agent is off"
	}
	if change.Impact == impact.Stop {
		return down + ", and it stays off."
	}
	return down + ", and it is started again."
}
