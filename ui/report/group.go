package report

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// Group is a set of changes with the same verb and causes, which are shown once.
type Group struct {
	Changes []review.Change
	// Reasons are the lines that give the causes. One that an earlier group gave refers to it.
	Reasons []string
	// Findings are those that every change of the group has. They are taken off the changes.
	Findings []model.Finding
}

// Groups groups changes by cause, and keeps their order otherwise.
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
	shownFor := map[string]string{}
	for i := range groups {
		groups[i].explain(shownFor)
		groups[i].shareFindings()
	}
	return groups
}

// kindOf keeps resources of different types apart, while VMs and containers may share a group.
func kindOf(change review.Change) string {
	if change.Guest {
		return ""
	}
	return change.Type + string(change.Harm)
}

// reason is a cause in words.
type reason struct {
	text, effect, source string
	// restated is set if the effect is one of the change's own differences, and inHeadline if the headline shows it.
	restated, inHeadline bool
}

func reasonsOf(change review.Change) []reason {
	reasons := make([]reason, len(change.Causes))
	texts := change.Causes
	if len(change.ShortCauses) == len(texts) {
		texts = change.ShortCauses
	}
	for i, text := range texts {
		r := reason{text: text}
		isOwn := func(d impact.Difference) bool { return d.String() == r.effect }
		if len(change.Why) == len(change.Causes) {
			cause := change.Why[i]
			r.effect, r.source = cause.Short()
			isOwn = func(d impact.Difference) bool {
				return cause.Kind == review.CauseSetting && d.Path == cause.Difference.Path
			}
		} else {
			// The history stores only the text.
			r.effect, r.source, _ = strings.Cut(text, review.From)
		}
		r.restated, r.inHeadline = slices.ContainsFunc(change.Differences, isOwn), slices.ContainsFunc(shownInHeadline(change), isOwn)
		reasons[i] = r
	}
	return reasons
}

func (g *Group) explain(shownFor map[string]string) {
	first, alone := g.Changes[0], len(g.Changes) == 1
	for _, r := range reasonsOf(first) {
		switch name, said := shownFor[r.text]; {
		// The differences of a guest that loses nothing are listed as such.
		case alone && r.source == "" && (r.inHeadline || r.restated && first.Guest && !first.LosesData()):
		case said && r.source != "":
			g.Reasons = append(g.Reasons, "because "+r.effect+", as for "+name)
		case alone && r.source != "" && r.inHeadline && len(first.Differences) == 1:
			shownFor[r.text] = first.Name
			g.Reasons = append(g.Reasons, "from "+r.source)
		default:
			shownFor[r.text] = first.Name
			g.Reasons = append(g.Reasons, "because "+r.text)
		}
	}
	g.Reasons = slices.Compact(g.Reasons)
	if first.Guest && len(first.ReplacePaths) > 0 {
		g.Reasons = append(g.Reasons, "forced by "+strings.Join(first.ReplacePaths, ", "))
	}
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

// Headline names the members of a group, and summarises what is worst for them.
func (g Group) Headline() string {
	lost, cut := 0, 0
	for _, change := range g.Changes {
		lost += disksLost(change)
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
	switch first := g.Changes[0]; {
	case first.Harm != "":
		return review.Names(g.Changes)
	case !first.Guest:
		return first.Type
	}
	parts = append(parts, review.Names(g.Changes))
	if backups := WorstBackup(g.Changes); backups != "" {
		parts = append(parts, backups)
	}
	return strings.Join(parts, separator)
}

func disksLost(change review.Change) (count int) {
	if change.Lost == nil {
		return len(change.Loses)
	}
	for _, loss := range change.Lost {
		if loss.Kind == review.LostDisk || loss.Kind == review.LostUnknownDisks {
			count++
		}
	}
	return count
}
