package details

import (
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/ui/kit"
)

const backupsShown = 5

func (s *screen) backups(width int) []string {
	if s.fleet.Live.Cover == nil {
		return nil
	}
	guest, list := *s.member.Live, newSection("Backups", width)
	cover := s.fleet.Live.Cover.Of(guest)
	for _, backup := range cover.Backups[:min(len(cover.Backups), backupsShown)] {
		list.add(ago(backup.Created), backupText(backup))
	}
	if more := len(cover.Backups) - backupsShown; more > 0 {
		list.note(kit.Dim, fmt.Sprintf("And %d more: pvefleet backups %d", more, guest.VMID))
	}
	switch {
	case cover.Unknown != "" && len(cover.Backups) == 0:
		list.note(kit.Caution, "Unknown: "+cover.Unknown+".")
	case cover.Unknown != "":
		list.note(kit.Dim, "There may be more: "+cover.Unknown+".")
	case len(cover.Backups) == 0:
		list.note(kit.Caution, "None.")
	}
	if len(cover.Earlier) > 0 {
		list.note(kit.Dim, "Not counted: "+model.Count(len(cover.Earlier), "backup")+" of an earlier guest with this VMID.")
	}
	for _, job := range cover.Jobs {
		list.add("job", jobText(job))
	}
	if !cover.JobsRead {
		list.note(kit.Dim, "The backup jobs could not be read. That needs Sys.Audit on /.")
	} else if !cover.Scheduled() {
		list.note(kit.Caution, "No enabled job backs it up.")
	}
	for _, omission := range s.liveConfig().NotInBackup(guest.Kind) {
		list.add("left out", omission.String())
	}
	return list.lines
}

func backupText(backup model.Backup) string {
	words := []string{backup.Size.String() + " on " + backup.Storage}
	if backup.Own() {
		words = append(words, "by pvefleet")
	}
	if backup.Protected {
		words = append(words, "protected")
	}
	if backup.Damaged() {
		words = append(words, "failed verification")
	} else if backup.Verification == "ok" {
		words = append(words, "verified")
	}
	return strings.Join(words, ", ")
}

func jobText(job model.BackupJob) string {
	text := job.ID + ": " + job.Schedule
	if job.Storage != "" {
		text += " to " + job.Storage
	}
	if !job.Enabled {
		return text + ", disabled"
	}
	if wait := time.Until(job.Next); wait > 0 {
		text += ", next in " + model.ShortDuration(wait)
	}
	return text
}
