package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
)

const (
	// sideBySide is the width from which the details are shown beside the list.
	sideBySide = 138
	// slowRefresh is the wait after which a dead agent is the likely cause.
	slowRefresh = 15 * time.Second
)

func (t *tab) View(width, height int) string {
	switch {
	case t.run != nil:
		return strings.Join(t.progressLines(width), "\n")
	case t.err != nil:
		return kit.Title("There is no plan") + "\n" + t.scroller.View(t.errorLines(width), height-1)
	case t.planned == nil:
		return strings.Join(t.idleLines(width), "\n")
	}
	selected, found := t.list.selected()
	if !found || width < sideBySide {
		return t.review(width, height)
	}
	right := width * 2 / 5
	left := width - right - 1
	details := append([]string{kit.Title(selected.title)}, selected.detail(right)...)
	return kit.Beside(t.review(left, height), strings.Join(details, "\n"), left, right, height)
}

func (t *tab) review(width, height int) string {
	lines := t.banner(width)
	switch _, found := t.list.selected(); {
	case found:
		lines = append(lines, t.list.view(width, max(height-len(lines), 1), t.remedyLines))
	case t.filter.Query() != "":
		lines = append(lines, " No change matches.")
	default:
		lines = append(lines, "", " Terraform has nothing to change.")
	}
	return strings.Join(lines, "\n")
}

// banner draws the lines above the review: the counts, the kind of plan, and whether it is stale.
func (t *tab) banner(width int) []string {
	if t.planned == nil {
		return nil
	}
	counts, right := t.counts, kit.Dim.Of(model.Ago(t.now().Sub(t.planned.At)))
	if t.planned.Review.Errored {
		counts = []string{kit.Danger.Of("failed, so it cannot be applied")}
	} else if t.blockers > 0 {
		right = kit.Danger.Of(model.Count(t.blockers, "blocker"))
	}
	lines := wrapCounts(" "+kit.Strong.Of("Plan")+"  ", counts, width-kit.Width(right)-6)
	lines[0] = kit.Spread(lines[0], right+" ", width)
	if kind := t.request.describe(); kind != "" {
		lines = append(lines, kit.Wrap(" "+kit.Caution.Of(plain(kind)), width, 0)...)
	}
	if t.stale != nil {
		lines = append(lines, kit.Wrap(" "+kit.Caution.Of("! "+stalePlan), width, 2)...)
	}
	if t.filter.Active() {
		lines = append(lines, t.filter.View())
	}
	return lines
}

// wrapCounts breaks a summary only between its counts.
func wrapCounts(title string, counts []string, width int) []string {
	lines := []string{title + counts[0]}
	for _, count := range counts[1:] {
		if last := &lines[len(lines)-1]; kit.Width(*last+" · "+count) <= width {
			*last += " · " + count
		} else {
			lines = append(lines, strings.Repeat(" ", kit.Width(title))+count)
		}
	}
	return lines
}

func (r request) describe() string {
	var kinds []string
	add := func(holds bool, kind string) {
		if holds {
			kinds = append(kinds, kind)
		}
	}
	names := make([]string, len(r.only))
	for i, target := range r.only {
		names[i] = target.Name
	}
	add(len(names) > 0, "Partial plan: only "+model.FirstNames(names, 3)+". Press p to plan everything.")
	add(r.Destroy, "Destroys everything.")
	add(r.RefreshOnly, "Refresh only: an apply updates the state, and no guest.")
	add(len(r.Replace) > 0, "You asked to recreate "+model.Count(len(r.Replace), "guest")+".")
	add(len(r.leftOut) > 0, "Leaves out "+model.Count(len(r.leftOut), "guest")+".")
	add(r.SkipRefresh, "Planned with no refresh, so it shows no drift.")
	return strings.Join(kinds, " ")
}

func (t *tab) idleLines(width int) []string {
	lines := append([]string{kit.Title("Plan"), ""},
		kit.Paragraphs(t.status+"\nA plan changes nothing. It shows what an apply would do to each guest.")(width)...)
	lines = append(lines, "")
	for _, key := range t.planKeys() {
		lines = append(lines, "   "+kit.Accent.Of(key.Label())+"  "+key.Help)
	}
	return lines
}

func (t *tab) progressLines(width int) []string {
	progress, elapsed := t.run.progress, t.now().Sub(t.run.started)
	title := kit.Title(string(cmp.Or(progress.Stage, applying.Planning)) + "…")
	lines := []string{kit.Spread(title, kit.Dim.Of(model.ShortDuration(elapsed))+" ", width)}
	if kind := t.request.describe(); kind != "" {
		lines = append(lines, " "+kit.Caution.Of(plain(kind)))
	}
	lines = append(lines, "")
	if progress.Refreshed > 0 {
		lines = append(lines, " "+model.Count(progress.Refreshed, "resource")+" refreshed")
	}
	if progress.Message != "" {
		lines = append(lines, " "+kit.Dim.Of(plain(progress.Message)))
	}
	const shown = 5
	for _, address := range progress.Waiting[:min(len(progress.Waiting), shown)] {
		lines = append(lines, " waiting for "+plain(address))
	}
	if more := len(progress.Waiting) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf(" and %d more", more))
	}
	if len(progress.Waiting) > 0 && elapsed > slowRefresh {
		lines = append(lines, "")
		lines = append(lines, kit.Paragraphs("The provider waits up to 15 minutes for a guest agent that does not "+
			"answer. Press s to plan without the refresh.")(width)...)
	}
	return lines
}

func (t *tab) errorLines(width int) []string {
	return slices.Concat([]string{""}, kit.Paragraphs(t.err.Error())(width), []string{""},
		kit.Findings(t.session.Diagnose(t.err.Error()), width))
}
