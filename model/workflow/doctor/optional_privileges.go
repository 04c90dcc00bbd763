package doctor

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/versions"
)

// guestActions lists what pvefleet does to a guest outside Terraform, with the privilege that each action needs.
var guestActions = []struct{ purpose, privilege string }{
	{"starting and stopping guests", "VM.PowerMgmt"},
	{"taking, rolling back and deleting snapshots", "VM.Snapshot"},
	{"opening a guest's console", "VM.Console"},
}

// guestPaths returns the ACL paths of the guests in the state, or anyGuest if there are none.
func (e *examination) guestPaths() (paths []string) {
	if e.state == nil || len(e.state.Guests) == 0 {
		return []string{anyGuest}
	}
	for _, guest := range e.state.Guests {
		paths = append(paths, guestPath(guest.VMID))
	}
	return paths
}

// offerActionRole adds only notes, since everything else works without these privileges. It skips those already reported.
func (e *examination) offerActionRole(c *Check, reported []string) {
	for _, action := range guestActions {
		paths := slices.DeleteFunc(e.guestPaths(), func(path string) bool { return e.survey.Permissions.Allows(path, action.privilege) })
		if len(paths) > 0 && !slices.Contains(reported, action.privilege) {
			c.add(model.Note, "action-role", e.grant(missingRights{privileges: []string{action.privilege}, paths: paths}),
				"optional: %s needs %s", action.purpose, action.privilege)
		}
	}
	e.offerCloudInitRole(c)
}

// fileReadPrivilege returns the privilege needed to read cloud-init's status.
func fileReadPrivilege(pveVersion string) string {
	if versions.IsOlder(pveVersion, "9") {
		return diagnose.AgentPrivilege(pveVersion)
	}
	return "VM.GuestAgent.FileRead"
}

func mayReadFiles(permissions model.Permissions, path, pveVersion string) bool {
	return permissions.Allows(path, fileReadPrivilege(pveVersion)) || permissions.Allows(path, "VM.GuestAgent.Unrestricted")
}

// offerCloudInitRole skips a login that cannot query agents at all, which already has a finding.
func (e *examination) offerCloudInitRole(c *Check) {
	permissions, privilege := e.survey.Permissions, fileReadPrivilege(e.version)
	paths := slices.DeleteFunc(e.guestPaths(), func(path string) bool {
		return mayReadFiles(permissions, path, e.version) || !e.agentNeed(path).metBy(permissions)
	})
	if len(paths) > 0 {
		c.add(model.Note, "cloud-init-role", e.grant(missingRights{privileges: []string{privilege}, paths: paths}),
			"optional: showing cloud-init's status needs %s, which can read any file in a VM", privilege)
	}
}
