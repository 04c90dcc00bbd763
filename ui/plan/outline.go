package plan

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// foldFrom is the length from which a list with no warning starts folded.
const foldFrom = 7

// item is one entry of the review that the cursor can rest on.
type item struct {
	id string
	// draw returns its lines in the list, and detail its full text.
	draw, detail func(width int) []string
	title        string
	// changes are the targets of a remedy on this item.
	changes  []review.Change
	children []item
	folded   bool
	blocked  bool
}

// outline arranges a review, the worst first. A query keeps only the changes that match, unfolded.
func outline(r *review.Review, query string) []item {
	if query != "" {
		return changeItems(matching(r.Changes, query), false)
	}
	if r.Errored {
		return findingItems(r.Findings, model.Blocker, model.Warning)
	}
	guests, others := report.Split(r.Changes)
	risky, routine := splitRoutine(guests)
	riskyOthers, routineOthers := splitRoutine(others)
	// Provider warnings can fill a screen, and must not push data loss out of view.
	leading, later := splitLeading(r.Findings)
	items := slices.Concat(findingItems(leading, model.Blocker, model.Warning, model.Note),
		findingItems(later, model.Blocker), changeItems(risky, true), findingItems(later, model.Warning))
	if len(routine) < foldFrom {
		items = append(items, changeItems(routine, true)...)
	}
	items = append(items, changeItems(riskyOthers, true)...)
	if len(routine) >= foldFrom {
		summary := (&review.Review{Changes: routine}).Summary()
		items = append(items, section("routine", "No downtime: "+summary, true, changeItems(routine, true)))
	}
	rest := append(changeItems(routineOthers, true), outputItems(r.Outputs)...)
	items = append(items, section("others", "Also: "+(&review.Review{Changes: routineOthers, Outputs: r.Outputs}).Summary(),
		len(guests) > 0 || len(rest) >= foldFrom, rest))
	items = slices.Concat(items, findingItems(later, model.Note), extraItems(r))
	return slices.DeleteFunc(items, func(i item) bool { return i.draw == nil })
}

// splitLeading separates the findings to show first. It skips the partial-plan note, which is in the banner.
func splitLeading(findings []model.Finding) (leading, later []model.Finding) {
	for _, finding := range findings {
		if review.Leads(finding) && finding.Code != review.CodePartial {
			leading = append(leading, finding)
		} else {
			later = append(later, finding)
		}
	}
	return leading, later
}

func splitRoutine(changes []review.Change) (risky, routine []review.Change) {
	for _, change := range changes {
		if change.Routine() {
			routine = append(routine, change)
		} else {
			risky = append(risky, change)
		}
	}
	return risky, routine
}

func matching(changes []review.Change, query string) []review.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c review.Change) bool {
		texts := []string{report.Verb(c), string(c.Impact), c.Name, c.Address, c.Node, report.Headline(c)}
		return !kit.Matches(query, append(texts, c.Causes...)...)
	})
}

func changeItems(changes []review.Change, mayFold bool) (items []item) {
	for _, group := range report.Groups(changes) {
		first := group.Changes[0]
		if len(group.Changes) == 1 {
			items = append(items, changeItem(first, func(width int) []string { return drawSingle(group, width) }))
			continue
		}
		header := item{
			id: "group " + first.Address, title: group.Count(), changes: group.Changes,
			draw:   func(width int) []string { return drawGroup(group, width) },
			detail: func(width int) []string { return groupDetail(group, width) },
		}
		warned := false
		for _, change := range group.Changes {
			whole := change
			whole.Findings = slices.Concat(change.Findings, group.Findings)
			header.children = append(header.children, changeItem(whole, func(width int) []string { return drawMember(change, width) }))
			warned = warned || len(withoutNotes(change.Findings)) > 0
		}
		header.folded = mayFold && !warned && (len(group.Changes) >= foldFrom || !first.Guest)
		items = append(items, header)
	}
	return items
}

func changeItem(change review.Change, draw func(int) []string) item {
	return item{
		id: "change " + change.Address + string(change.Impact), title: change.Name, changes: []review.Change{change},
		blocked: change.Blocked(),
		draw:    draw, detail: func(width int) []string { return changeDetail(change, width) },
	}
}

func findingItems(findings []model.Finding, severities ...model.Severity) (items []item) {
	for i, finding := range findings {
		if slices.Contains(severities, finding.Severity) {
			draw := func(width int) []string { return drawFinding(finding, width) }
			items = append(items, item{id: fmt.Sprint("finding ", finding.Code, i), title: string(finding.Severity),
				blocked: finding.Severity == model.Blocker, draw: draw, detail: draw})
		}
	}
	return items
}

func textItem(id, name, text string) item {
	draw := func(width int) []string { return wrap(3, strings.TrimSpace(strong(name)+"  "+plain(text)), width) }
	return item{id: id + " " + name + text, title: name, draw: draw, detail: draw}
}

func outputItems(outputs []review.Output) (items []item) {
	for _, output := range outputs {
		change := review.Change{Address: "output." + output.Name, Name: "output." + output.Name, Impact: output.Impact}
		items = append(items, changeItem(change, func(width int) []string { return drawHead(change, change.Name, "", width) }))
	}
	return items
}

// section is a heading that folds. With nothing below it, it draws nothing and is dropped.
func section(id, title string, folded bool, children []item) item {
	if len(children) == 0 {
		return item{}
	}
	return item{
		id: id, title: title, folded: folded, children: children,
		draw: func(width int) []string { return wrap(1, kit.Strong.Of(title), width) },
		detail: func(width int) (lines []string) {
			for _, child := range children[:min(len(children), maxInDetail)] {
				lines = append(lines, child.draw(width)...)
			}
			return lines
		},
	}
}

// extraItems returns the entries that are not changes: drift, node capacity, and skipped checks.
func extraItems(r *review.Review) []item {
	var drifts, loads, skipped []item
	for _, drift := range r.Drift {
		drifts = append(drifts, textItem("drift", drift.Name, report.DriftText(drift)))
	}
	nodes, texts := report.NodeLoads(r.Capacity)
	for i, node := range nodes {
		loads = append(loads, textItem("node", node, texts[i]))
	}
	for _, check := range r.Skipped {
		skipped = append(skipped, textItem("skipped", "", check))
	}
	return []item{
		section("drift", fmt.Sprintf("%s: %d", report.DriftTitle, len(drifts)), len(drifts) >= foldFrom, drifts),
		section("nodes", report.CapacityTitle(r), len(loads) >= foldFrom, loads),
		section("skipped", fmt.Sprintf("%s: %d", report.SkippedTitle(r), len(skipped)), true, skipped),
		providerItem(r),
	}
}

func providerItem(r *review.Review) item {
	if r.Provider == nil || r.Empty() {
		return item{}
	}
	draw := func(width int) []string { return wrap(1, strong("Provider")+"  "+plain(report.Providers(r)), width) }
	return item{id: "provider", title: "Provider", draw: draw, detail: draw}
}
