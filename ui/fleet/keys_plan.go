package fleet

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

const noRootToPlan = "There is no Terraform root to plan."

func startPlan(request event.Plan) tea.Cmd {
	return tea.Sequence(kit.ShowTab(kit.PlanTab), kit.Send(request))
}

// partialPlanKeys plan some guests, and leave the other changes pending.
func (s *screen) partialPlanKeys(chosen selection) []kit.Binding {
	rows := s.markedRows()
	note := model.Count(len(rows), "marked guest")
	if selected, exists := s.table.Selected(); exists && len(rows) == 0 {
		rows, note = []row{selected}, selected.Name()
	}
	managed := func(r row) bool { return r.Address() != "" }
	only := func(rows []row, wanted func(row) bool) func() tea.Cmd {
		return func() tea.Cmd {
			var request event.Plan
			for _, r := range rows {
				if wanted(r) {
					request.Only = append(request.Only, event.Target{Address: r.Address(), Name: r.Name()})
				}
			}
			// With no target, the plan would be of everything.
			if len(request.Only) == 0 {
				return kit.Notify("There is no such guest in this root.")
			}
			return startPlan(request)
		}
	}
	return []kit.Binding{
		kit.Action("Plan only the selected guests", "Plan this guest, or the marked ones, and their dependencies, with Terraform's -target",
			only(rows, managed)).Noted(note).
			Unless(chosen.fleet.Root == nil, noRootToPlan).
			Unless(!slices.ContainsFunc(rows, managed), "Only a guest of this root can be planned."),
		kit.Action("Plan only the edited guests",
			"Plan the guests that have unapplied edits, and leave other guests' drift alone",
			only(s.all, func(r row) bool { return r.Sync.Pending() })).Noted(model.Count(s.pending.total, "guest")).IgnoringMarks().
			Unless(chosen.fleet.Root == nil, noRootToPlan).Unless(s.pending.total == 0, "No guest has an edit to apply."),
	}
}
