package doctor

import (
	"slices"

	"pvefleet/model"
)

// guestActions holds what pvefleet can do to a guest beside Terraform, and the privilege that each takes.
var guestActions = []struct{ purpose, privilege string }{
	{"starting and stopping guests", "VM.PowerMgmt"},
	{"taking, rolling back and deleting snapshots", "VM.Snapshot"},
}

// guestPaths returns those of the guests in the state, or that of any guest.
func (e *examination) guestPaths() (paths []string) {
	if e.state == nil || len(e.state.Guests) == 0 {
		return []string{anyGuest}
	}
	for _, guest := range e.state.Guests {
		paths = append(paths, guestPath(guest.VMID))
	}
	return paths
}

// offerActionRole adds notes, since everything else works without these privileges. Those in reported have a finding already.
func (e *examination) offerActionRole(c *Check, reported []string) {
	for _, action := range guestActions {
		paths := slices.DeleteFunc(e.guestPaths(), func(path string) bool { return e.survey.Permissions.Allows(path, action.privilege) })
		if len(paths) > 0 && !slices.Contains(reported, action.privilege) {
			c.add(model.Note, "action-role", e.grant(lack{privileges: []string{action.privilege}, paths: paths}),
				"optional: %s needs %s", action.purpose, action.privilege)
		}
	}
}
