package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

// The privilege that lets a caller ask a VM's agent for its addresses, before and since version 9.
const (
	agentPrivilege8 = "VM.Monitor"
	agentPrivilege9 = "VM.GuestAgent.Audit"
)

// AgentPrivilege returns the privilege that reads a VM's addresses on this version. An unknown version counts as 9.
func AgentPrivilege(pveVersion string) string {
	major, _, _ := strings.Cut(pveVersion, ".")
	if number, err := strconv.Atoi(major); err == nil && number < 9 {
		return agentPrivilege8
	}
	return agentPrivilege9
}

// DependsOnVersion reports whether a finding's fix names a privilege that only some versions have.
func DependsOnVersion(finding model.Finding) bool {
	return strings.Contains(finding.Fix, "--privs "+agentPrivilege8) || strings.Contains(finding.Fix, "--privs "+agentPrivilege9)
}

// Grant returns the commands, one a line, that give the context's token and its user privileges on a path.
func Grant(context Context, path string, privileges ...string) string {
	privileges = slices.Clone(privileges)
	for i, privilege := range privileges {
		if context.PVEVersion != "" && (privilege == agentPrivilege8 || privilege == agentPrivilege9) {
			privileges[i] = AgentPrivilege(context.PVEVersion)
		}
	}
	// Proxmox keeps every role name that starts with "pve" for itself.
	role := "Fleet-" + strings.Join(privileges[:min(len(privileges), 2)], "-")
	if len(privileges) > 2 {
		role += fmt.Sprintf("-and-%d", len(privileges)-2)
	}
	list := shellWord(strings.Join(privileges, ","))
	lines := append([]string{fmt.Sprintf("pveum role add %s --privs %s", shellWord(role), list)}, assign(context.Principal, path, role)...)
	if path != "/" {
		lines = append(lines,
			"# A role on this path hides those inherited from above it. If there is one, extend it instead:",
			"# pveum role modify ROLE --append 1 --privs "+list)
	}
	return strings.Join(lines, "\n")
}

// assign covers both a token and its user, since a token has only the rights that both hold.
func assign(principal, path, role string) []string {
	principal = cmp.Or(principal, "USER@REALM!TOKEN")
	command := fmt.Sprintf("pveum acl modify %s --roles %s", shellWord(path), shellWord(role))
	user, _, isToken := strings.Cut(principal, "!")
	var lines []string
	if user != "root@pam" || !isToken {
		lines = append(lines, command+" --users "+shellWord(user))
	}
	if isToken {
		lines = append(lines, command+" --tokens "+shellWord(principal))
	}
	return lines
}

// fleetPrivileges is what it takes to download images, clone, configure, move and watch guests.
var fleetPrivileges = []string{
	"Datastore.Allocate", "Datastore.AllocateSpace", "Datastore.AllocateTemplate", "Datastore.Audit",
	"Pool.Audit", "SDN.Use", "Sys.AccessNetwork", "Sys.Audit",
	"VM.Allocate", "VM.Audit", "VM.Clone", "VM.Config.CDROM", "VM.Config.CPU", "VM.Config.Cloudinit", "VM.Config.Disk",
	"VM.Config.HWType", "VM.Config.Memory", "VM.Config.Network", "VM.Config.Options", "VM.Migrate", "VM.PowerMgmt",
}

// FleetPrivileges returns the privileges of the token that NewToken makes.
func FleetPrivileges(pveVersion string) []string {
	return append(slices.Clone(fleetPrivileges), AgentPrivilege(pveVersion))
}

// NewToken returns the commands, one a line, that make a user and a token with no more rights than a fleet needs.
// The token is the context's, or terraform@pve!fleet.
func NewToken(context Context) string {
	user, id, _ := strings.Cut(context.Principal, "!")
	user, id = cmp.Or(user, "terraform@pve"), cmp.Or(id, "fleet")
	const role = "Fleet"
	lines := []string{fmt.Sprintf("pveum role add %s --privs %s", role, strings.Join(FleetPrivileges(context.PVEVersion), ","))}
	if user != "root@pam" {
		lines = append(lines, "pveum user add "+shellWord(user))
	}
	lines = append(lines, fmt.Sprintf("pveum user token add %s %s --privsep 1", shellWord(user), shellWord(id)))
	return strings.Join(append(lines, assign(user+"!"+id, "/", role)...), "\n")
}

var plainWord = regexp.MustCompile(`^[\w@/.,-]+$`)

// shellWord quotes text for a shell, which would otherwise expand the ! of a token.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
