package review

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/diagnose"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// need is a privilege on a path.
type need struct{ path, privilege string }

func (r *reviewer) checkPrivileges() {
	if r.Survey == nil || r.Survey.Permissions == nil {
		return
	}
	// Another provider block may log in as someone else, and the plan itself may grant rights.
	sure := len(r.plan.configuration.proxmoxProviders()) <= 1 && !r.changesType("acl") && !r.changesType("role")
	context := diagnose.Context{Principal: diagnose.PrincipalOf(r.connection), PVEVersion: r.Survey.Version}
	for _, s := range r.changes {
		missing := slices.DeleteFunc(r.needs(s), func(n need) bool { return r.Survey.Permissions.Allows(n.path, n.privilege) })
		if len(missing) == 0 {
			continue
		}
		var lacks, grants []string
		for path, privileges := range grouped(missing, func(path string) string { return path }) {
			lacks = append(lacks, strings.Join(privileges, ", ")+" on "+path)
		}
		for path, privileges := range grouped(missing, func(path string) string { return diagnose.GrantPath(r.Survey.Permissions, path) }) {
			grants = append(grants, diagnose.Grant(context, path, privileges...))
		}
		s.report(model.BlockerIf(sure && slices.ContainsFunc(missing, s.surelyNeeds)), "missing-privilege",
			"the token lacks "+strings.Join(lacks, "; "), strings.Join(grants, "\n"))
	}
	r.checkAgentPrivilege(context)
}

// grouped yields the privileges for each place, in the order of the needs.
func grouped(needs []need, placeOf func(path string) string) iter.Seq2[string, []string] {
	return func(yield func(string, []string) bool) {
		var places []string
		privileges := map[string][]string{}
		for _, n := range needs {
			place := placeOf(n.path)
			if privileges[place] == nil {
				places = append(places, place)
			}
			if !slices.Contains(privileges[place], n.privilege) {
				privileges[place] = append(privileges[place], n.privilege)
			}
		}
		for _, place := range places {
			if !yield(place, privileges[place]) {
				return
			}
		}
	}
}

// surelyNeeds is false if a pool that the guest has yet to join may grant the privilege,
// if the provider picks the VMID, or if the SDN zone is unknown.
func (s *reviewedChange) surelyNeeds(n need) bool {
	pool := provider.For(s.resourceType).Paths.Pool
	inPool := pool.Text(s.after) != "" || pool.Text(s.before) != ""
	return n.path != "/vms" && n.privilege != "SDN.Use" && (!inPool || !strings.HasPrefix(n.path, "/vms/"))
}

func (r *reviewer) needs(s *reviewedChange) (needs []need) {
	t := provider.For(s.resourceType)
	switch node, datastore := t.Paths.Node.Text(s.after), t.Paths.Datastore.Text(s.after); {
	case t.Kind == provider.Download && s.creates() && node != "" && datastore != "":
		if held := r.Survey.Permissions; !held.Allows("/", "Sys.Audit") || !held.Allows("/", "Sys.Modify") {
			needs = append(needs, need{"/nodes/" + node, "Sys.AccessNetwork"})
		}
		return append(needs, need{model.StorageACL(datastore), "Datastore.AllocateTemplate"})
	case !s.writes():
		return nil
	case !t.IsGuest():
		return r.known(slices.Concat(provider.NeedsOf(s.resourceType, s.before), provider.NeedsOf(s.resourceType, s.after)))
	}
	if s.deletes() {
		needs = append(needs, need{guestPath(s.was.VMID), "VM.Allocate"})
	}
	if s.was.Started && (s.deletes() || s.Impact == impact.Restart || s.Impact == impact.Stop) {
		needs = append(needs, need{guestPath(s.was.VMID), "VM.PowerMgmt"})
	}
	switch {
	case s.creates():
		settings := slices.DeleteFunc(provider.NeedsOf(s.resourceType, s.after), func(n provider.Need) bool { return n.OnlyToChange })
		return slices.Concat(needs, r.needsToCreate(s), r.known(settings))
	case s.deletes():
		return needs
	}
	return append(needs, r.needsToUpdate(s, t)...)
}

// known returns the needs that the cluster's version enforces.
func (r *reviewer) known(listed []provider.Need) (needs []need) {
	for _, n := range listed {
		if diagnose.Enforces(r.Survey.Version, n.SincePVE) {
			needs = append(needs, need{n.Path, n.Privilege})
		}
	}
	return needs
}

func (r *reviewer) needsToUpdate(s *reviewedChange, t *provider.Type) (needs []need) {
	for _, difference := range s.Differences {
		name, _, _ := strings.Cut(difference.Path, ".")
		if privilege, listed := t.Privileges.Config[name]; listed {
			needs = append(needs, need{guestPath(s.was.VMID), privilege})
		}
	}
	// Proxmox checks the old value of a setting that changes, as well as the new one.
	settings := slices.Concat(provider.NeedsOf(s.resourceType, s.before), provider.NeedsOf(s.resourceType, s.after))
	settings = slices.DeleteFunc(settings, func(n provider.Need) bool { return n.Setting == "" || !s.rewrites(n.Setting) })
	if s.will.Node != "" && s.will.Node != s.was.Node {
		settings = append(settings, t.MigrationNeeds(s.providerVersion, r.live[s.was.VMID].HAState != "")...)
	}
	return append(needs, r.known(settings)...)
}

// rewrites reports whether any known value in a top-level attribute changes.
func (s *reviewedChange) rewrites(name string) bool {
	for _, side := range []model.Attributes{s.before, s.after} {
		for path := range side {
			if attrpath.Within(path, name) && s.before.Text(path) != s.after.Text(path) && !s.after.Unknown(path) {
				return true
			}
		}
	}
	return false
}

func (r *reviewer) needsToCreate(s *reviewedChange) []need {
	needs := []need{{guestPath(s.will.VMID), "VM.Allocate"}}
	if s.will.Started {
		needs = append(needs, need{guestPath(s.will.VMID), "VM.PowerMgmt"})
	}
	if s.will.CloneOf > 0 {
		needs = append(needs, need{guestPath(s.will.CloneOf), "VM.Clone"})
	}
	for _, disk := range s.will.Disks {
		if disk.Datastore != "" {
			needs = append(needs, need{model.StorageACL(disk.Datastore), "Datastore.AllocateSpace"})
		}
	}
	// A network's zone is not in the plan, so the privilege on any of them will do.
	if len(s.will.NICs) > 0 && !strings.HasPrefix(r.Survey.Version, "7.") && !r.hasAnywhere("SDN.Use") {
		needs = append(needs, need{"/sdn", "SDN.Use"})
	}
	return needs
}

func guestPath(vmid int) string {
	if vmid <= 0 {
		return "/vms"
	}
	return model.GuestACL(vmid)
}

func (r *reviewer) hasAnywhere(privilege string) bool {
	if r.Survey.Permissions.Allows("/sdn/zones", privilege) {
		return true
	}
	for _, privileges := range r.Survey.Permissions {
		if _, held := privileges[privilege]; held {
			return true
		}
	}
	return false
}

func (r *reviewer) checkAgentPrivilege(context diagnose.Context) {
	privilege := diagnose.AgentPrivilege(r.Survey.Version)
	lacks := func(s *reviewedChange) bool {
		held, path := r.Survey.Permissions, guestPath(s.will.VMID)
		startsAgent := s.will.Kind == model.KindVM && s.will.Agent && s.starts()
		return startsAgent && !held.Allows(path, privilege) && !held.Allows(path, "VM.GuestAgent.Unrestricted")
	}
	if r.Survey.Version != "" && slices.ContainsFunc(r.changes, lacks) {
		r.findings = append(r.findings, model.Finding{
			Code: "agent-privilege", Severity: model.Warning,
			Fix:     diagnose.Grant(context, diagnose.GrantPath(r.Survey.Permissions, "/vms"), privilege),
			Message: "the token lacks " + privilege + ", so no address can be read from a guest agent",
		})
	}
}

// checkCredentials warns of settings that no role allows. The list varies with the version of Proxmox.
func (r *reviewer) checkCredentials(s *reviewedChange) {
	if !r.notRoot {
		return
	}
	t, found := provider.For(s.resourceType), map[string]bool{}
	for path, value := range s.after {
		if value.Text == "" || value.Text == "false" || value.Text == "0" {
			continue
		}
		name, _, _ := strings.Cut(path, ".")
		for _, pattern := range t.Privileges.RootOnly {
			if strings.HasPrefix(pattern, name) && attrpath.Within(attrpath.Pattern(path), pattern) && s.sends(path) {
				found[pattern] = true
			}
		}
	}
	for _, disk := range t.DisksIn(s.after) {
		volume := disk.Field(disk.Volume)
		if t.Kind == provider.Container && strings.HasPrefix(s.after.Text(volume), "/") && s.sends(volume) {
			found["a bind mount"] = true
		}
	}
	if len(found) > 0 {
		s.report(model.Warning, "root-only", "only the root@pam login may set "+strings.Join(slices.Sorted(maps.Keys(found)), ", "),
			"Prepare it in a template, or give this resource a provider that logs in with root's password.")
	}
}

// logsInAsOther reports whether the root's only provider is known not to use root's own login.
func logsInAsOther(plan *Plan, connection model.Connection) bool {
	providers := plan.configuration.proxmoxProviders()
	switch {
	case len(providers) > 1:
		return false
	case connection.Token != "" || connection.Username != "":
		return connection.Token != "" || connection.Username != "root@pam"
	}
	return slices.ContainsFunc(providers, func(only providerConfig) bool {
		login := only.login()
		hasToken := only.Expressions[cmp.Or(login.Token.Argument, login.TokenID.Argument)] != nil
		return hasToken && only.Expressions[login.Username.Argument] == nil
	})
}
