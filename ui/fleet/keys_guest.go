package fleet

import (
	"slices"

	"pvefleet/ui/apply"
	"pvefleet/ui/details"
	"pvefleet/ui/kit"
	"pvefleet/ui/login"
	"pvefleet/ui/session"
)

// guestKeys returns the keys that log in, connect to the selected guest, and restore it.
func guestKeys(s *session.Session, chosen selection, backupNote string) []kit.Binding {
	restore := apply.RestoreKeys(s, chosen.fleet, chosen.member)
	restore[0].Note = backupNote
	keys := slices.Concat(
		[]kit.Binding{login.Key(s, chosen.fleet).Titled("Log in to the cluster…")},
		details.ReachKeys(chosen.fleet, chosen.member, ""),
		consoleKeys(s, chosen),
		restore,
	)
	for i, key := range keys {
		keys[i] = key.IgnoringMarks()
	}
	return keys
}
