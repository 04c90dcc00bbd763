package report

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// Group is the changes that have one verb and the same causes, which are then said once.
type Group struct {
	Changes []review.Change
	// Reasons are the lines that give the causes. One that an earlier group gave refers to it.
	Reasons []string
	// Findings are those that every change of the group has. They are taken off the changes.
	Findings []model.Finding
}

// Groups gathers changes by cause, and keeps their order otherwise.
func Groups(changes []review.Change) []Group {
	var groups []Group
	byCause := map[string]int{}
	for _, change := range changes {
		key := Verb(change) + kindOf(change) + "\n" + strings.Join(slices.Concat(change.Causes, change.ReplacePaths), "\n")
		if at, found := byCause[key]; found && len(change.Causes) > 0 {
			groups[at].Changes = append(groups[at].Changes, change)
			continue
		}
		byCause[key] = len(groups)
		groups = append(groups, Group{Changes: []review.Change{change}})
	}
	saidFor := map[string]string{}
	for i := range groups {
		groups[i].explain(saidFor)
		groups[i].shareFindings()
	}
	return groups
}

// kindOf keeps resources of different types apart, while VMs and containers may share a group.
func kindOf(change review.Change) string {
	if change.Guest {
		return ""
	}
	return change.Type
}

func (g *Group) explain(saidFor map[string]string) {
	first := g.Changes[0]
	for _, cause := range first.Causes {
		effect, traced, _ := strings.Cut(cause, review.From)
		switch name, said := saidFor[cause]; {
		case len(g.Changes) == 1 && (strings.Contains(Headline(first), cause) || restates(first, cause)):
		case said && traced != "":
			g.Reasons = append(g.Reasons, "because "+effect+", as for "+name)
		case len(g.Changes) == 1 && traced != "" && strings.Contains(Headline(first), effect) && len(first.Differences) == 1:
			saidFor[cause] = first.Name
			g.Reasons = append(g.Reasons, "from "+traced)
		default:
			saidFor[cause] = first.Name
			g.Reasons = append(g.Reasons, "because "+cause)
		}
	}
	g.Reasons = slices.Compact(g.Reasons)
	if first.Guest && len(first.ReplacePaths) > 0 {
		g.Reasons = append(g.Reasons, "forced by "+strings.Join(first.ReplacePaths, ", "))
	}
}

// restates reports whether a cause only repeats a difference of a guest that loses nothing, which is listed as such.
func restates(change review.Change, cause string) bool {
	return change.Guest && !change.LosesData() && slices.ContainsFunc(change.Differences, func(d impact.Difference) bool { return d.String() == cause })
}

func (g *Group) shareFindings() {
	if len(g.Changes) == 1 {
		return
	}
	for _, finding := range g.Changes[0].Findings {
		same := func(other model.Finding) bool {
			return other.Message == finding.Message && other.Severity == finding.Severity
		}
		if slices.ContainsFunc(g.Changes, func(c review.Change) bool { return !slices.ContainsFunc(c.Findings, same) }) ||
			finding.Severity == model.Blocker {
			continue
		}
		g.Findings = append(g.Findings, finding)
		for i := range g.Changes {
			g.Changes[i].Findings = slices.DeleteFunc(slices.Clone(g.Changes[i].Findings), same)
		}
	}
}

// Split separates guests from other resources.
func Split(changes []review.Change) (guests, others []review.Change) {
	for _, change := range changes {
		if change.Guest {
			guests = append(guests, change)
		} else {
			others = append(others, change)
		}
	}
	return guests, others
}

// Count names a group of several changes: "3 guests".
func (g Group) Count() string {
	if g.Changes[0].Guest {
		return model.Count(len(g.Changes), "guest")
	}
	return model.Count(len(g.Changes), "resource")
}

// Headline names the members of a group, and sums up what is worst for them.
func (g Group) Headline() string {
	lost, cut := 0, 0
	for _, change := range g.Changes {
		lost += len(change.Loses)
		if change.HardStop {
			cut++
		}
	}
	var parts []string
	if lost > 0 {
		parts = append(parts, "lose "+model.Count(lost, "disk"))
	}
	if cut > 0 {
		parts = append(parts, fmt.Sprintf("power is cut for %d", cut))
	}
	if first := g.Changes[0]; !first.Guest {
		return first.Type
	}
	return strings.Join(append(parts, review.Names(g.Changes)), separator)
}
