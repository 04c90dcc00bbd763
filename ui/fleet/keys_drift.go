package fleet

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing"
	"pvefleet/model/workflow/remedying"
	"pvefleet/ui/form"
	"pvefleet/ui/kit"
)

// acceptAction acts on the marked guests that have drift, or else on the one under the cursor.
func (s *screen) acceptAction(chosen selection) kit.Binding {
	hasNoDrift := func(m model.Member) bool { return m.Declared == nil || len(m.Drift)+len(m.ExtraDisks) == 0 }
	members := slices.DeleteFunc(slices.Clone(chosen.targets), hasNoDrift)
	return kit.Action("Accept drift…", "Write what was changed in Proxmox into the files", func() tea.Cmd {
		addresses := lists.Map(members, model.Member.Address)
		return form.Propose(s.session, chosen.fleet, func(editor editing.Editor) (*editing.Proposal, error) {
			return remedying.AcceptLive(editor, addresses)
		})
	}).Unless(len(members) == 0, "There is no drift to accept.").Writing()
}
