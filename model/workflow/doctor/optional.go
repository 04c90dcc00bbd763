package doctor

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

// guestActions holds what pvefleet can do to a guest beside Terraform, and the privilege that each takes.
var guestActions = []struct{ purpose, privilege string }{
	{"starting and stopping guests", "VM.PowerMgmt"},
	{"taking, rolling back and deleting snapshots", "VM.Snapshot"},
	{"opening a guest's console", "VM.Console"},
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
	e.offerCloudInitRole(c)
}

// fileReadPrivilege is what reading cloud-init's status needs.
func fileReadPrivilege(pveVersion string) string {
	if diagnose.IsOlder(pveVersion, "9") {
		return diagnose.AgentPrivilege(pveVersion)
	}
	return "VM.GuestAgent.FileRead"
}

func mayReadFiles(permissions model.Permissions, path, pveVersion string) bool {
	return permissions.Allows(path, fileReadPrivilege(pveVersion)) || permissions.Allows(path, "VM.GuestAgent.Unrestricted")
}

// offerCloudInitRole passes over a login that may not ask the agents at all, which has a finding already.
func (e *examination) offerCloudInitRole(c *Check) {
	permissions, privilege := e.survey.Permissions, fileReadPrivilege(e.version)
	paths := slices.DeleteFunc(e.guestPaths(), func(path string) bool {
		return mayReadFiles(permissions, path, e.version) || !e.agentNeed(path).metBy(permissions)
	})
	if len(paths) > 0 {
		c.add(model.Note, "cloud-init-role", e.grant(lack{privileges: []string{privilege}, paths: paths}),
			"optional: showing cloud-init's status needs %s, which can read any file in a VM", privilege)
	}
}
