package fleet

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/apply"
	"pvefleet/ui/details"
	"pvefleet/ui/kit"
	"pvefleet/ui/login"
	"pvefleet/ui/session"
)

// guestKeys lead to the selected guest, and into it.
func guestKeys(s *session.Session, chosen selection) []kit.Binding {
	keys := []kit.Binding{
		login.Key(s, chosen.fleet),
		kit.Key("enter", "details", "Show this guest: declared, recorded and live", func() tea.Cmd { return kit.Open(details.New(s, chosen.member)) }).
			Unless(!chosen.exists, "There is no guest in the list."),
	}
	return slices.Concat(keys, details.ReachKeys(chosen.fleet, chosen.member, ""), apply.RestoreKeys(s, chosen.fleet, chosen.member))
}
