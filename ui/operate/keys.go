// Package operate holds the screens for power and snapshots: the confirmation, the progress, and a guest's snapshots.
package operate

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Actions returns the palette's entries. chosen holds the marked guests, or else the selected one.
func Actions(s *session.Session, selected model.Member, chosen []model.Member) []kit.Binding {
	notLive := "This needs a VM or container that the cluster lists."
	if s.Offline {
		notLive = session.OfflineReason
	}
	isGuest := func(m model.Member) bool { return m.Live != nil && !m.Live.Template }
	none := !slices.ContainsFunc(chosen, isGuest)
	// A guest's listed status lags, so it disables no action. The confirmation queries the guest's node.
	power := func(verb journal.Verb, title, help string) kit.Binding {
		return kit.Action(title, help, func() tea.Cmd { return offer(s, operating.NewRequest(verb, chosen...)) }).
			Unless(none, notLive).Writing()
	}
	list := func(verb journal.Verb, title, help string) kit.Binding {
		return kit.Action(title, help, func() tea.Cmd { return kit.Open(newSnapshotList(s, selected, verb)) }).
			IgnoringMarks().Unless(!isGuest(selected), notLive)
	}
	return []kit.Binding{
		power(journal.Start, "Start", "Start this guest, or the marked ones, and wait for the address"),
		power(journal.Shutdown, "Shut down", "Shut this guest down cleanly, or the marked ones"),
		power(journal.Reboot, "Reboot", "Reboot this guest, or the marked ones, which applies pending changes"),
		power(journal.Stop, "Stop (cut the power)", "Cut the power of this guest, or of the marked ones"),
		list("", "Snapshots", "List this guest's snapshots"),
		kit.Action("Take a snapshot…", "Snapshot this guest, or the marked ones", func() tea.Cmd {
			return kit.Open(newSnapshotForm(s, chosen))
		}).Unless(none, notLive).Writing(),
		list(journal.Rollback, "Roll back to a snapshot…", "Return this guest to one of its snapshots").Writing(),
		list(journal.DeleteSnapshot, "Delete a snapshot…", "Delete one of this guest's snapshots").Writing(),
	}
}
