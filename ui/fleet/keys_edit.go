package fleet

import (
	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/ui/event"
	"pvefleet/ui/form"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// editKeys returns the keys that change the files. Edit, remove and adopt act on the marked guests, if there are any.
func editKeys(s *session.Session, chosen selection) []kit.Binding {
	fleet, declared, guests := chosen.fleet, chosen.member.Declared, chosen.declared()
	const undeclared = "The files do not declare this guest. A adopts an unmanaged one."
	noGuests := undeclared
	if chosen.hasMarks {
		noGuests = "The files declare none of the marked guests."
	}
	keys := []kit.Binding{
		kit.Key("e", "edit", "Edit this guest, or all the marked ones", func() tea.Cmd { return form.Bulk(s, fleet, guests) }).
			Titled("Edit…").Unless(len(guests) == 0, noGuests),
		kit.Key("a", "add", "Add a guest", func() tea.Cmd { return form.Add(s, fleet) }).Titled("Add a guest…").IgnoringMarks(),
		kit.Key("c", "copy", "Add one or more guests like this one", func() tea.Cmd { return form.Copy(s, fleet, *declared) }).
			Titled("Copy…").IgnoringMarks().Unless(declared == nil, undeclared),
		kit.Key("d", "", "Remove this guest, or the marked ones, from the files", func() tea.Cmd { return form.Remove(s, fleet, guests) }).
			Titled("Remove…").IfRoom("remove").Unless(len(guests) == 0, noGuests),
		kit.Key("r", "", "Rename this guest, and keep it", func() tea.Cmd { return form.Rename(s, fleet, *declared) }).
			Titled("Rename…").IgnoringMarks().IfRoom("rename").Unless(declared == nil, undeclared),
		adoptKey(s, chosen),
		kit.Key("X", "", "Stop managing this guest, and keep it", func() tea.Cmd { return form.Release(s, fleet, *declared) }).
			Titled("Release from Terraform…").IgnoringMarks().Unless(declared == nil, undeclared),
		kit.Key("v", "", "Edit the root's other variables", func() tea.Cmd { return form.Variables(s, fleet) }).
			Titled("Edit variables…").IgnoringMarks(),
		kit.Key("u", "undo", "Undo the last edit", func() tea.Cmd { return form.Undo(s, fleet) }).Titled("Undo…").IgnoringMarks(),
	}
	for i, key := range keys {
		if fleet.Root == nil {
			key.Disabled = "There is no Terraform root to edit."
		}
		keys[i] = key.Writing()
	}
	return keys
}

// adoptKey skips the marked guests that cannot be adopted, so the user can mark all.
func adoptKey(s *session.Session, chosen selection) kit.Binding {
	guests, single := chosen.adoptable, !chosen.hasMarks
	if single && isUnmanaged(&chosen.member, chosen.fleet) {
		guests = []model.LiveGuest{*chosen.member.Live}
	}
	adopt := func() tea.Cmd { return form.AdoptMany(s, chosen.fleet, guests) }
	return kit.Key("A", "adopt", "Adopt this unmanaged guest, or the marked ones, into the files", adopt).Titled("Adopt…").
		Unless(single && chosen.member.OtherRoot != "", "The root "+chosen.member.OtherRoot+" has this guest. Release it there first.").
		Unless(single && len(guests) == 0, "Only a live guest that Terraform does not manage can be adopted.").
		Unless(len(guests) == 0, "None of the marked guests is unmanaged.")
}

// isUnmanaged is also true for a guest that was restored in Proxmox: it is declared and live, but not in the state.
func isUnmanaged(member *model.Member, fleet event.Fleet) bool {
	return member.Live != nil && (member.Declared == nil || member.Recorded == nil && member.Declared.ImportID == "" && fleet.State != nil)
}
