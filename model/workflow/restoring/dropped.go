package restoring

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

var tieWords = map[model.TieKind]string{model.TieBackupJob: "backup jobs", model.TieHA: "HA", model.TieReplication: "replication"}

// dropped names the jobs that the guest was in before the apply and is no longer, each with the command that puts it back.
func (w *Way) dropped() (findings []model.Finding) {
	if w.old == nil && len(w.past) == 0 && (w.over == nil || w.adopts) {
		return []model.Finding{{
			Code: "ties-unknown", Severity: model.Note, Message: "pvefleet has no record of " + w.name + "'s pool, backup jobs, HA or replication",
			Fix: "Check them in Proxmox, which drops them when a guest is destroyed.",
		}}
	}
	old := w.old
	if old == nil && w.over == nil {
		old = w.past[len(w.past)-1]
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
		unread = append(unread, tieWords[kind])
	}
	if len(unread) > 0 {
		findings = append(findings, model.Finding{
			Code: "ties-unknown", Severity: model.Note, Fix: "Check in Proxmox. Reading them takes Sys.Audit on /.",
			Message: fmt.Sprintf("pvefleet cannot tell whether Proxmox dropped %s from %s", w.name, strings.Join(unique(unread), ", ")),
		})
	}
	return findings
}

func (w *Way) droppedFrom(was model.Tie) []model.Finding {
	vmid, now := strconv.Itoa(w.VMID), model.Tie{}
	// The ids of HA resources and replication jobs hold the VMID.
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
	// A job that has since been given all guests or a pool names none.
	case slices.Contains(now.VMIDs, w.VMID) || now.ID != "" && len(now.VMIDs) == 0:
		return nil
	case was.Kind == model.TieHA:
		what, command = "under HA", "ha-manager add "+quoted(id)+flags(settings)
	case was.Kind == model.TieReplication:
		delete(settings, "target")
		what = "replicated to " + was.Settings["target"]
		command = "pvesr create-local-job " + quoted(id) + " " + quoted(was.Settings["target"]) + flags(settings)
	case now.ID != "":
		members := strings.Trim(strings.ReplaceAll(fmt.Sprint(now.VMIDs), " ", ","), "[]")
		what, command = "in the backup job "+id, "pvesh set "+quoted("/cluster/backup/"+id)+" --vmid "+members+","+vmid
	default:
		what = "in the backup job " + id + ", which is gone"
		command = "pvesh create /cluster/backup --id " + quoted(id) + " --vmid " + vmid + flags(settings)
	}
	return []model.Finding{warning("dropped-"+string(was.Kind), fmt.Sprintf("%s is no longer %s", w.name, what),
		"Unless Terraform manages that, run on a node: "+command)}
}

func flags(settings map[string]string) (text string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		text += " --" + name + " " + quoted(settings[name])
	}
	return text
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quoted makes one word of any text, for a POSIX shell.
func quoted(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
