package restoring

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/lists"
	"pvefleet/model/shell"
)

var tieNames = map[model.TieKind]string{
	model.TieBackupJob: "backup jobs", model.TieHA: "HA", model.TieHARule: "HA rules",
	model.TieReplication: "replication", model.TieACL: "ACLs",
}

// dropped lists the jobs, HA settings and ACL entries that the guest will lack, each with the command that puts it back.
func (w *Way) dropped() (findings []model.Finding) {
	old := w.old
	if old == nil && w.over == nil && len(w.history) > 0 {
		old = w.history[len(w.history)-1]
	}
	unread := w.ties.Unread
	switch {
	case old != nil:
		unread = slices.Concat(unread, old.from.Unread)
		for _, tie := range old.from.Ties {
			if slices.Contains(tie.VMIDs, old.spec.VMID) && !slices.Contains(w.ties.Unread, tie.Kind) {
				findings = append(findings, w.droppedFrom(tie, old.spec.VMID)...)
			}
		}
	case len(w.history) == 0 && (w.over == nil || w.adopts):
		findings, unread = []model.Finding{{
			Code: "ties-unknown", Severity: model.Note,
			Message: "pvefleet has no record of " + w.name + "'s pool, backup jobs, HA, replication or ACLs",
			Fix:     "Check them in Proxmox, which drops them when a guest is destroyed.",
		}}, nil
	default:
		unread = nil
	}
	for _, tie := range w.ties.All {
		if w.dropsNow(tie) {
			findings = append(findings, lists.Keep(w.droppedFrom(tie, tie.VMIDs[0]), func(f model.Finding) bool {
				return !slices.ContainsFunc(findings, func(named model.Finding) bool { return named.Message == f.Message })
			})...)
		}
	}
	if len(unread) > 0 {
		names := lists.Map(unread, func(kind model.TieKind) string { return tieNames[kind] })
		findings = append(findings, model.Finding{
			Code: "ties-unknown", Severity: model.Note, Fix: "Check in Proxmox. Reading them requires Sys.Audit on /.",
			Message: fmt.Sprintf("pvefleet cannot tell whether Proxmox dropped %s from %s", w.name, strings.Join(lists.SortedSet(names), ", ")),
		})
	}
	return findings
}

// dropsNow reports whether a tie is an ACL entry of a guest that the restore itself deletes.
func (w *Way) dropsNow(tie model.Tie) bool {
	of := func(o *occupant) bool { return o != nil && slices.Contains(tie.VMIDs, o.Guest.VMID) }
	return tie.Kind == model.TieACL && (of(w.replacement) || of(w.over) && !w.overwrites())
}

// droppedFrom returns nothing if the restored guest will have the tie. oldVMID is the guest's VMID in it.
func (w *Way) droppedFrom(was model.Tie, oldVMID int) []model.Finding {
	vmid, id, now := strconv.Itoa(w.VMID), was.ID, model.Tie{}
	// Only backup jobs and HA rules have ids without the VMID.
	if was.Kind != model.TieBackupJob && was.Kind != model.TieHARule {
		id = strings.Replace(id, strconv.Itoa(oldVMID), vmid, 1)
	}
	if at := slices.IndexFunc(w.ties.All, func(tie model.Tie) bool {
		// The ACL entries of one guest share its path as their id.
		return tie.Kind == was.Kind && tie.ID == id && (tie.Kind != model.TieACL || maps.Equal(tie.Settings, was.Settings) && !w.dropsNow(tie))
	}); at >= 0 {
		now = w.ties.All[at]
	}
	settings, service := maps.Clone(was.Settings), w.backup.Kind.HAService(w.VMID)
	take := func(name string) string {
		defer delete(settings, name)
		return settings[name]
	}
	var what, command string
	switch {
	// A job that now covers all guests or a pool lists no VMIDs.
	case slices.Contains(now.VMIDs, w.VMID) || now.ID != "" && len(now.VMIDs) == 0:
		return nil
	case was.Kind == model.TieACL:
		holder, name, role := take("type"), take("ugid"), take("roleid")
		settings[holder+"s"], settings["roles"] = name, role
		what, command = fmt.Sprintf("open to the %s %s as %s", holder, name, role), "pveum acl modify "+shell.Word(id)+flags(settings)
	case was.Kind == model.TieHA:
		what, command = "under HA", "ha-manager add "+shell.Word(id)+flags(settings)
	case was.Kind == model.TieHARule && now.ID != "":
		what = "in the HA rule " + id
		command = "ha-manager rules set " + shell.Word(take("type")) + " " + shell.Word(id) +
			" --resources " + shell.Word(now.Settings["resources"]+","+service)
	case was.Kind == model.TieHARule:
		members := model.SplitTags(settings["resources"])
		members = slices.DeleteFunc(members, func(member string) bool { return member == w.backup.Kind.HAService(oldVMID) })
		settings["resources"] = strings.Join(append(members, service), ",")
		rule := shell.Word(take("type")) + " " + shell.Word(id)
		what, command = "in the HA rule "+id+", which is gone", "ha-manager rules add "+rule+flags(settings)
	case was.Kind == model.TieReplication:
		target := take("target")
		what, command = "replicated to "+target, "pvesr create-local-job "+shell.Word(id)+" "+shell.Word(target)+flags(settings)
	case now.ID != "":
		members := strings.Trim(strings.ReplaceAll(fmt.Sprint(now.VMIDs), " ", ","), "[]")
		what, command = "in the backup job "+id, "pvesh set "+shell.Word("/cluster/backup/"+id)+" --vmid "+members+","+vmid
	default:
		what = "in the backup job " + id + ", which is gone"
		command = "pvesh create /cluster/backup --id " + shell.Word(id) + " --vmid " + vmid + flags(settings)
	}
	return []model.Finding{warning("dropped-"+string(was.Kind), fmt.Sprintf("%s is no longer %s", w.name, what),
		"Unless Terraform manages that, run on a node: "+command)}
}

func flags(settings map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		text += " --" + name + " " + shell.Word(settings[name])
	}
	return text
}
