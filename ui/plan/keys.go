package plan

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/applying"
	"pvefleet/ui/apply"
	"pvefleet/ui/kit"
)

func (t *tab) Keys() []kit.Binding {
	switch {
	case t.filter.Typing():
		return t.filter.Keys()
	case t.run != nil:
		skipping := t.request
		skipping.SkipRefresh = true
		return []kit.Binding{
			kit.Key("esc", "cancel", "Cancel the plan", kit.Do(func() { t.clear(cancelled) })),
			kit.Key("s", "skip the refresh", "Plan again with no refresh, if a dead guest agent stalls it",
				func() tea.Cmd { return t.start(skipping) }).
				Unless(t.request.SkipRefresh || t.request.RefreshOnly, "This plan has no refresh to skip."),
		}
	case t.planned == nil:
		return append(t.planKeys(), t.scroller.Keys()...)
	}
	return slices.Concat(t.reviewKeys(), t.planKeys(), t.remedyKeys(), t.filter.Keys(), t.list.keys())
}

func (t *tab) planKeys() []kit.Binding {
	plan := func(options applying.PlanOptions) func() tea.Cmd {
		return func() tea.Cmd { return t.start(request{PlanOptions: options}) }
	}
	return []kit.Binding{
		kit.Key("p", "plan", "Plan", plan(applying.PlanOptions{})),
		kit.Key("s", "", "Plan with no refresh, when a dead agent would stall it", plan(applying.PlanOptions{SkipRefresh: true})).
			Titled("Plan with no refresh"),
		kit.Key("r", "", "Plan a refresh only, to record drift in the state", plan(applying.PlanOptions{RefreshOnly: true})).
			Titled("Plan a refresh only"),
		kit.Key("D", "", "Plan to destroy everything", plan(applying.PlanOptions{Destroy: true})),
	}
}

func (t *tab) reviewKeys() []kit.Binding {
	planned := t.planned
	selected, found := t.list.selected()
	enter := kit.Key("enter", "details", "Show this entry's details, or fold or unfold it", func() tea.Cmd {
		return kit.Open(kit.NewPager(selected.title, selected.detail))
	}).Titled("Details, or fold").Unless(!found, "There is nothing to show.")
	if len(selected.children) > 0 {
		if enter.Hint, enter.Run = "fold", kit.Do(t.list.toggle); t.list.isFolded(selected) {
			enter.Hint = "unfold"
		}
	}
	return []kit.Binding{
		kit.Key("a", "apply", "Apply this plan, after a confirmation", func() tea.Cmd { return apply.Start(t.session, planned) }).
			Titled("Apply…").Writing().
			Unless(planned.Review.Errored, "A plan that failed cannot be applied.").
			Unless(planned.Idle(), "There is nothing to apply.").
			Unless(t.stale != nil, stalePlan),
		kit.Key("b", "blocker", "Go to the next blocker", kit.Do(func() { t.list.seek(func(i item) bool { return i.blocked }) })).
			Unless(t.blockers == 0 || planned.Review.Errored, "This plan has no blocker to go to."),
		enter,
		kit.Key("t", "Terraform's text", "Show Terraform's own text of the plan", func() tea.Cmd { return showText(planned) }).
			Titled("Show Terraform's text"),
		kit.Key("z", "", "Unfold everything, or fold it again", kit.Do(t.list.toggleAll)).Titled("Unfold or fold all").IfRoom("unfold all"),
	}
}

func showText(planned *applying.Planned) tea.Cmd {
	if planned.Failure != nil {
		return kit.Open(kit.TextPager("Terraform's errors", planned.Failure.Error()))
	}
	return kit.LoadText("Reading Terraform's text of the plan", "Terraform's plan", planned.Text)
}
