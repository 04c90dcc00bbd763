package fleet

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/apply"
	"pvefleet/ui/details"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/operate"
	"pvefleet/ui/playbook"
)

const noRows = "There is no guest in the list."

// selection is what a key acts on.
type selection struct {
	fleet event.Fleet
	// member is the row under the cursor. It has none of the three views when there are no rows.
	member model.Member
	exists bool
	// targets holds the marked guests, or else the one under the cursor.
	targets []model.Member
	// marked holds the marked guests that the files declare.
	marked []model.Guest
	// adoptable holds the marked guests that no root manages, except templates.
	adoptable []model.LiveGuest
	hasMarks  bool
}

func (s *screen) selection() selection {
	chosen := selection{fleet: s.fleet}
	if selected, exists := s.table.Selected(); exists {
		chosen.member, chosen.exists = *selected.Member, true
	}
	for _, r := range s.markedRows() {
		chosen.targets = append(chosen.targets, *r.Member)
		if r.Declared != nil {
			chosen.marked = append(chosen.marked, *r.Declared)
		}
		if chosen.hasMarks = true; isUnmanaged(r.Member, s.fleet) && r.Recorded == nil && r.OtherRoot == "" && !r.Live.Template {
			chosen.adoptable = append(chosen.adoptable, *r.Live)
		}
	}
	if !chosen.hasMarks && chosen.exists {
		chosen.targets = []model.Member{chosen.member}
	}
	return chosen
}

// Keys are shared with a guest's details, except for listKeys.
func (s *screen) Keys() []kit.Binding {
	if s.filter.Typing() {
		return s.filter.Keys()
	}
	chosen := s.selection()
	before := slices.Concat(
		editKeys(s.session, chosen),
		planKeys(chosen),
		s.partialPlanKeys(chosen),
		guestKeys(s.session, chosen, s.backupNote()),
		[]kit.Binding{apply.BackupKey(s.session, chosen.live()).Titled("Back up now…").Noted(s.backupNote()).IfRoom("back up")},
		operate.Actions(s.session, chosen.member, chosen.targets),
	)
	after := slices.Concat(
		[]kit.Binding{s.acceptAction(chosen)},
		rootKeys(s.session, chosen),
		[]kit.Binding{playbook.Key(s.session, "").Titled("Configure with Ansible…").IgnoringMarks()},
	)
	if len(s.marked) > 0 && !chosen.hasMarks {
		disableForLostMarks(before)
		disableForLostMarks(after)
	}
	return slices.Concat(before, s.listKeys(chosen), after)
}

// disableForLostMarks keeps the actions that were meant for the marked guests from acting on the one under the cursor.
func disableForLostMarks(actions []kit.Binding) {
	for i := range actions {
		if !actions[i].IgnoresMarks {
			actions[i].Disabled = "The marked guests are no longer in the list. Press esc to clear the marks."
		}
	}
}

// live returns the targets that the cluster lists.
func (chosen selection) live() (guests []model.LiveGuest) {
	for _, member := range chosen.targets {
		if member.Live != nil {
			guests = append(guests, *member.Live)
		}
	}
	return guests
}

// declared returns the marked guests that the files declare, or with no marks the one under the cursor if they declare it.
func (chosen selection) declared() []model.Guest {
	if !chosen.hasMarks && chosen.member.Declared != nil {
		return []model.Guest{*chosen.member.Declared}
	}
	return chosen.marked
}

func planKeys(chosen selection) []kit.Binding {
	var replace []string
	for _, guest := range chosen.declared() {
		replace = append(replace, guest.Address)
	}
	return []kit.Binding{
		kit.Key("p", "plan", "Plan, and review what would happen", func() tea.Cmd { return startPlan(event.Plan{}) }).
			Titled("Plan").IgnoringMarks().Unless(chosen.fleet.Root == nil, noRootToPlan),
		kit.Key("R", "", "Plan to recreate this guest, or the marked ones, which runs cloud-init again",
			func() tea.Cmd { return startPlan(event.Plan{Replace: replace}) }).
			Titled("Recreate…").IfRoom("recreate").Unless(len(replace) == 0, "Only a declared guest can be recreated."),
	}
}

func (s *screen) listKeys(chosen selection) []kit.Binding {
	if s.actionsOnly {
		return nil
	}

	keys := append(s.filter.Keys(),
		kit.Key("enter", "", "Show this guest: declared, recorded and live", func() tea.Cmd {
			return kit.Open(details.WithActions(s.session, chosen.member, s.actionsOn))
		}).Titled("Details").IfRoom("details").Unless(!chosen.exists, noRows),
		kit.Key("space", "", "Mark or unmark this guest", kit.Do(s.toggleMark)).Titled("Mark").IfRoom("mark").Unless(!chosen.exists, noRows),
		kit.Key("*", "", "Mark every guest that the filter shows, such as all of one tag", kit.Do(s.markShown)).
			Titled("Mark all").Unless(!chosen.exists, noRows),
		kit.Key("o", "", "Sort by a column", s.chooseOrder).Titled("Sort…").IfRoom("sort"),
		kit.Key("O", "", "Reverse the order", kit.Do(s.reverseOrder)),
	)
	if len(s.marked) > 0 {
		keys = append(keys, kit.Key("esc", "", "Clear the marks", kit.Do(func() { clear(s.marked) })).IfRoom("unmark"))
	}
	return append(keys, s.table.Keys()...)
}

// actionsOn returns the keys that the tab would have with this guest selected and none marked.
func (s *screen) actionsOn(member model.Member) []kit.Binding {
	one := *s
	one.actionsOnly, one.marked, one.filter = true, map[string]bool{}, kit.NewFilter("", func() {})
	one.table = kit.Table[row]{Identity: s.table.Identity}
	identity := member.Identity()
	if selected, exists := s.table.Selected(); exists && selected.Member.Identity() == identity {
		one.table.SetRows([]row{selected})
	} else if at := slices.IndexFunc(s.all, func(r row) bool { return r.Member.Identity() == identity }); at >= 0 {
		one.table.SetRows([]row{s.all[at]})
	}
	return one.Keys()
}

func (s *screen) toggleMark() {
	selected, _ := s.table.Selected()
	if identity := selected.Identity(); s.marked[identity] {
		delete(s.marked, identity)
	} else {
		s.marked[identity] = true
	}
	s.table.Next()
}

func (s *screen) markShown() {
	for _, r := range s.table.Rows() {
		s.marked[r.Identity()] = true
	}
}
