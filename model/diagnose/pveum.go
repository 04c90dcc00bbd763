package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/shell"
	"pvefleet/model/versions"
)

// The privilege to query a VM's agent for its addresses, before and since Proxmox VE 9.
const (
	agentPrivilege8 = "VM.Monitor"
	agentPrivilege9 = "VM.GuestAgent.Audit"
)

// AgentPrivilege returns the privilege that reads a VM's addresses on this version. An unknown version counts as 9.
func AgentPrivilege(pveVersion string) string {
	if versions.IsOlder(pveVersion, "9") {
		return agentPrivilege8
	}
	return agentPrivilege9
}

// DependsOnVersion reports whether a finding's fix names a privilege that only some versions have.
func DependsOnVersion(finding model.Finding) bool {
	return finding.Code == "agent-privilege"
}

// sideEffects warns of privileges that allow much more than their names suggest.
var sideEffects = map[string]string{
	agentPrivilege8: "# VM.Monitor is not read-only: it allows every agent command.",
	"Sys.Modify":    "# Sys.Modify also allows changes to the nodes' network and the datacenter's options.",
	"Sys.Console":   "# Sys.Console also opens a login console on the nodes, and allows every change to HA.",
}

const groupWarning = "# Warning: an ACL entry for a user overrides the privileges that it gets from its groups."

// Grant returns the pveum commands, one per line, that grant privileges on a path to the context's token or user.
func Grant(context Context, path string, privileges ...string) string {
	return GrantOn(context, []string{path}, privileges...)
}

// GrantOn is Grant for several paths.
func GrantOn(context Context, paths []string, privileges ...string) string {
	privileges = slices.Clone(privileges)
	for i, privilege := range privileges {
		if context.PVEVersion != "" && (privilege == agentPrivilege8 || privilege == agentPrivilege9) {
			privileges[i] = AgentPrivilege(context.PVEVersion)
		}
	}
	// Proxmox reserves role names that start with "pve".
	role := "Fleet-" + strings.Join(privileges[:min(len(privileges), 2)], "-")
	if len(privileges) > 2 {
		role += fmt.Sprintf("-and-%d", len(privileges)-2)
	}
	list := shell.Word(strings.Join(privileges, ","))
	var lines []string
	if slices.ContainsFunc(paths, func(path string) bool { return path != "/" }) {
		lines = append(lines,
			"# A role on this path overrides inherited roles. If you inherit one, extend it instead:",
			"# pveum role modify ROLE --append 1 --privs "+list)
	}
	lines = append(lines, fmt.Sprintf("pveum role add %s --privs %s", shell.Word(role), list))
	lines = append(lines, assign(cmp.Or(context.Principal, "USER@REALM!TOKEN"), paths, role)...)
	for _, privilege := range privileges {
		if effect := sideEffects[privilege]; effect != "" {
			lines = append(lines, effect)
		}
	}
	return strings.Join(lines, "\n")
}

// assign grants a role to the login. It prints no command for a token's user, who may have
// the privileges through a group: a direct ACL entry would override the group's.
func assign(principal string, paths []string, role string) (lines []string) {
	user, _, isToken := strings.Cut(principal, "!")
	flag := "--tokens"
	if !isToken {
		flag, lines = "--users", []string{groupWarning, "# If " + user + " is in a group, use --groups GROUP instead of --users."}
	}
	for _, path := range paths {
		lines = append(lines, aclCommand(path, role, flag, principal))
	}
	if isToken && user != "root@pam" {
		lines = append(lines,
			"# The token's user needs these privileges too. To check: pveum user permissions "+shell.Word(user),
			"# Only if they are missing, grant the role to the user's group, or to the user if it has no group.",
			groupWarning)
	}
	return lines
}

func aclCommand(path, role, flag, principal string) string {
	return fmt.Sprintf("pveum acl modify %s --roles %s %s %s", shell.Word(path), shell.Word(role), flag, shell.Word(principal))
}

// GrantPath finds the path from which the caller inherits its privileges on needed. A role
// added there extends them; one added lower down would override them.
func GrantPath(permissions model.Permissions, needed string) string {
	var held map[string]bool
	place := strings.TrimSuffix(needed, "/*")
	for at := place; ; at = path.Dir(at) {
		if privileges, listed := permissions[at]; listed {
			if held != nil && !maps.Equal(held, privileges) {
				return place
			}
			held, place = privileges, at
		}
		if at == "/" {
			return place
		}
	}
}

// fleetPrivileges are needed to download images and to clone, configure, migrate and monitor guests.
var fleetPrivileges = []string{
	"Datastore.Allocate", "Datastore.AllocateSpace", "Datastore.AllocateTemplate", "Datastore.Audit",
	"Pool.Audit", "SDN.Use", "Sys.AccessNetwork", "Sys.Audit",
	"VM.Allocate", "VM.Audit", "VM.Clone", "VM.Config.CDROM", "VM.Config.CPU", "VM.Config.Cloudinit", "VM.Config.Disk",
	"VM.Config.HWType", "VM.Config.Memory", "VM.Config.Network", "VM.Config.Options", "VM.Migrate", "VM.PowerMgmt",
}

// FleetPrivileges returns the privileges of the token that NewToken creates.
func FleetPrivileges(pveVersion string) []string {
	return append(slices.Clone(fleetPrivileges), AgentPrivilege(pveVersion))
}

// NewToken returns the commands, one per line, that create a user and a token with only the privileges that a fleet needs.
// The token is the context's, or terraform@pve!fleet.
func NewToken(context Context) string {
	user, id, _ := strings.Cut(context.Principal, "!")
	user, id = cmp.Or(user, "terraform@pve"), cmp.Or(id, "fleet")
	const role = "Fleet"
	lines := []string{fmt.Sprintf("pveum role add %s --privs %s", role, strings.Join(FleetPrivileges(context.PVEVersion), ","))}
	if user != "root@pam" {
		// Only a new user gets the ACL entry, since it has no group.
		lines = append(lines, "# An existing user gets no ACL entry, since that would override the privileges from its groups.",
			"pveum user add "+shell.Word(user)+" && "+aclCommand("/", role, "--users", user))
	}
	lines = append(lines, fmt.Sprintf("pveum user token add %s %s --privsep 1", shell.Word(user), shell.Word(id)))
	return strings.Join(append(lines, aclCommand("/", role, "--tokens", user+"!"+id)), "\n")
}
