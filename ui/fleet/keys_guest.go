package fleet

import (
	"slices"

	"pvefleet/ui/apply"
	"pvefleet/ui/details"
	"pvefleet/ui/kit"
	"pvefleet/ui/login"
	"pvefleet/ui/session"
)

// guestKeys lead into the selected guest, and bring it back.
func guestKeys(s *session.Session, chosen selection, backupNote string) []kit.Binding {
	restore := apply.RestoreKeys(s, chosen.fleet, chosen.member)
	restore[0].Note = backupNote
	return slices.Concat(
		[]kit.Binding{login.Key(s, chosen.fleet).Titled("Log in to the cluster…")},
		details.ReachKeys(chosen.fleet, chosen.member, ""),
		consoleKeys(s, chosen),
		restore,
	)
}
