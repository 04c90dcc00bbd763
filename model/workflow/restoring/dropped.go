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

var tieNames = map[model.TieKind]string{model.TieBackupJob: "backup jobs", model.TieHA: "HA", model.TieReplication: "replication"}

// dropped lists the backup jobs, HA and replication that the guest lost in the apply, each with the command that restores it.
func (w *Way) dropped() (findings []model.Finding) {
	if w.old == nil && len(w.history) == 0 && (w.over == nil || w.adopts) {
		return []model.Finding{{
			Code: "ties-unknown", Severity: model.Note,
			Message: "pvefleet has no record of " + w.name + "'s pool, backup jobs, HA or replication",
			Fix:     "Check them in Proxmox, which drops them when a guest is destroyed.",
		}}
	}
	old := w.old
	if old == nil && w.over == nil {
		old = w.history[len(w.history)-1]
	}
	if old == nil {
		return nil
	}
	for _, tie := range old.from.Ties {
		if slices.Contains(tie.VMIDs, old.spec.VMID) && !slices.Contains(w.ties.Unread, tie.Kind) {
			findings = append(findings, w.droppedFrom(tie)...)
		}
	}
	var unread []string
	for _, kind := range slices.Concat(old.from.Unread, w.ties.Unread) {
		unread = append(unread, tieNames[kind])
	}
	if len(unread) > 0 {
		findings = append(findings, model.Finding{
			Code: "ties-unknown", Severity: model.Note, Fix: "Check in Proxmox. Reading them requires Sys.Audit on /.",
			Message: fmt.Sprintf("pvefleet cannot tell whether Proxmox dropped %s from %s", w.name, strings.Join(lists.SortedSet(unread), ", ")),
		})
	}
	return findings
}

func (w *Way) droppedFrom(was model.Tie) []model.Finding {
	vmid, now := strconv.Itoa(w.VMID), model.Tie{}
	// The ids of HA resources and replication jobs contain the VMID.
	id := was.ID
	if was.Kind != model.TieBackupJob {
		id = strings.Replace(id, strconv.Itoa(was.VMIDs[0]), vmid, 1)
	}
	if at := slices.IndexFunc(w.ties.All, func(tie model.Tie) bool { return tie.Kind == was.Kind && tie.ID == id }); at >= 0 {
		now = w.ties.All[at]
	}
	settings := maps.Clone(was.Settings)
	var what, command string
	switch {
	// A job that now covers all guests or a pool lists no VMIDs.
	case slices.Contains(now.VMIDs, w.VMID) || now.ID != "" && len(now.VMIDs) == 0:
		return nil
	case was.Kind == model.TieHA:
		what, command = "under HA", "ha-manager add "+shell.Word(id)+flags(settings)
	case was.Kind == model.TieReplication:
		delete(settings, "target")
		what = "replicated to " + was.Settings["target"]
		command = "pvesr create-local-job " + shell.Word(id) + " " + shell.Word(was.Settings["target"]) + flags(settings)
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
