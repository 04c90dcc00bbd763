package review

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/diagnose"
	"pvefleet/model/impact"
)

// configPrivileges names the privilege that Proxmox asks for a change to a top-level attribute.
var configPrivileges = map[string]string{
	"cpu": "VM.Config.CPU", "memory": "VM.Config.Memory", "disk": "VM.Config.Disk",
	"network_device": "VM.Config.Network", "network_interface": "VM.Config.Network", "node_name": "VM.Migrate",
	"tags": "VM.Config.Options", "description": "VM.Config.Options", "on_boot": "VM.Config.Options",
	"start_on_boot": "VM.Config.Options", "protection": "VM.Config.Options", "agent": "VM.Config.Options",
}

// need is a privilege on a path.
type need struct{ path, privilege string }

func (r *reviewer) checkPrivileges() {
	if r.Survey == nil || r.Survey.Permissions == nil {
		return
	}
	// Another provider block may log in as someone else, and the plan itself may grant rights.
	sure := len(r.plan.configuration.proxmoxProviders()) <= 1 && !r.changesType("acl") && !r.changesType("role")
	context := diagnose.Context{Principal: diagnose.PrincipalOf(r.connection), PVEVersion: r.Survey.Version}
	for _, s := range r.subjects {
		missing := slices.DeleteFunc(r.needs(s), func(n need) bool { return r.Survey.Permissions.Allows(n.path, n.privilege) })
		if len(missing) == 0 {
			continue
		}
		var privileges []string
		for _, n := range missing {
			if n.path == missing[0].path && !slices.Contains(privileges, n.privilege) {
				privileges = append(privileges, n.privilege)
			}
		}
		// A pool can grant rights on a guest that is not in it yet, and the provider picks an unset VMID.
		certain := sure && s.after.Text("pool_id") == "" && s.before.Text("pool_id") == "" && missing[0].path != "/vms" && missing[0].privilege != "SDN.Use"
		s.report(blockerIf(certain), "missing-privilege",
			fmt.Sprintf("the token lacks %s on %s", strings.Join(privileges, ", "), missing[0].path),
			diagnose.Grant(context, diagnose.GrantPath(r.Survey.Permissions, missing[0].path), privileges...))
	}
	r.checkAgentPrivilege(context)
}

func (r *reviewer) needs(s *subject) (needs []need) {
	switch {
	case impact.IsDownload(s.resourceType) && s.creates() && s.after.Text("node_name") != "" && s.after.Text("datastore_id") != "":
		if held := r.Survey.Permissions; !held.Allows("/", "Sys.Audit") || !held.Allows("/", "Sys.Modify") {
			needs = append(needs, need{"/nodes/" + s.after.Text("node_name"), "Sys.AccessNetwork"})
		}
		return append(needs, need{"/storage/" + s.after.Text("datastore_id"), "Datastore.AllocateTemplate"})
	case !s.isBPG() || !s.writes():
		return nil
	}
	if s.deletes() {
		needs = append(needs, need{guestPath(s.was.VMID), "VM.Allocate"})
	}
	if s.was.Started && (s.deletes() || s.Impact == impact.Restart || s.Impact == impact.Stop) {
		needs = append(needs, need{guestPath(s.was.VMID), "VM.PowerMgmt"})
	}
	if s.creates() {
		return append(needs, r.needsToCreate(s)...)
	}
	for _, difference := range s.Differences {
		name, _, _ := strings.Cut(difference.Path, ".")
		if privilege, known := configPrivileges[name]; known {
			needs = append(needs, need{guestPath(s.was.VMID), privilege})
		}
	}
	return needs
}

func (r *reviewer) needsToCreate(s *subject) []need {
	needs := []need{{guestPath(s.will.VMID), "VM.Allocate"}}
	if s.will.Started {
		needs = append(needs, need{guestPath(s.will.VMID), "VM.PowerMgmt"})
	}
	if s.will.CloneOf > 0 {
		needs = append(needs, need{guestPath(s.will.CloneOf), "VM.Clone"})
	}
	for _, disk := range s.will.Disks {
		if disk.Datastore != "" {
			needs = append(needs, need{"/storage/" + disk.Datastore, "Datastore.AllocateSpace"})
		}
	}
	// A network's zone is not in the plan, so the privilege on any of them will do.
	if len(s.will.NICs) > 0 && !strings.HasPrefix(r.Survey.Version, "7.") && !r.holdsAnywhere("SDN.Use") {
		needs = append(needs, need{"/sdn", "SDN.Use"})
	}
	return needs
}

func guestPath(vmid int) string {
	if vmid <= 0 {
		return "/vms"
	}
	return fmt.Sprint("/vms/", vmid)
}

func (r *reviewer) holdsAnywhere(privilege string) bool {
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
	lacks := func(s *subject) bool {
		held, path := r.Survey.Permissions, guestPath(s.will.VMID)
		return s.resourceType == model.TypeVM && s.will.Agent && s.starts() && !held.Allows(path, privilege) && !held.Allows(path, "VM.GuestAgent.Unrestricted")
	}
	if r.Survey.Version != "" && slices.ContainsFunc(r.subjects, lacks) {
		r.wide = append(r.wide, model.Finding{
			Code: "agent-privilege", Severity: model.Warning, Fix: diagnose.Grant(context, diagnose.GrantPath(r.Survey.Permissions, "/vms"), privilege),
			Message: "the token lacks " + privilege + ", so no address can be read from a guest agent",
		})
	}
}

// rootOnly lists the attributes that Proxmox lets only the root@pam login set. Its tokens do not count.
var rootOnly = map[string][]string{
	model.TypeVM: strings.Fields(`amd_sev cpu.affinity cpu.architecture kvm_arguments memory.hugepages memory.keep_hugepages
		hook_script_file_id hostpci.id usb.host`),
	model.TypeContainer: strings.Fields(`features.keyctl features.fuse features.mknod features.mount device_passthrough hook_script_file_id`),
}

// checkCredentials warns of settings that no role allows. The list varies with the version of Proxmox.
func (r *reviewer) checkCredentials(s *subject) {
	if !r.notRoot {
		return
	}
	found := map[string]bool{}
	for path, value := range s.after {
		if value.Text == "" || value.Text == "false" || value.Text == "0" {
			continue
		}
		name, _, _ := strings.Cut(path, ".")
		for _, pattern := range rootOnly[s.resourceType] {
			if strings.HasPrefix(pattern, name) && attrpath.Within(attrpath.Pattern(path), pattern) && s.sends(path) {
				found[pattern] = true
			}
		}
		if name == "mount_point" && strings.HasSuffix(path, ".volume") && strings.HasPrefix(value.Text, "/") && s.sends(path) {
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
	return len(providers) == 1 && providers[0].Expressions["api_token"] != nil && providers[0].Expressions["username"] == nil
}
