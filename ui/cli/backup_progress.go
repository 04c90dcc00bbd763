package cli

import (
	"fmt"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/applying"
)

// percentStep limits a long backup to ten progress lines.
const percentStep = 10

// backupPrinter prints a line each time a backup's status changes.
type backupPrinter struct {
	printed  map[int]string
	checking bool
}

func (p *backupPrinter) print(a *app, progress applying.Progress) {
	if p.printed == nil {
		p.printed = map[int]string{}
	}
	for _, backup := range progress.Backups {
		backup.Percent -= backup.Percent % percentStep
		if status := backup.Status(); backup.State != model.BackupPlanned && status != p.printed[backup.VMID] {
			p.printed[backup.VMID] = status
			a.note("%s: %s", backup.Name, status)
		}
	}
	if progress.Phase == journal.CheckStep && !p.checking {
		p.checking = true
		a.note("Checking the files, the state and the cluster again.")
	}
}

func backupsText(progress applying.Progress) (text string) {
	for _, backup := range progress.Backups {
		switch backup.State {
		case model.BackupDone:
			text += fmt.Sprintf("  %s: %s (%s)\n", backup.Name, backup.VolID, backup.Size)
		case model.BackupPlanned:
			text += fmt.Sprintf("  %s: never started\n", backup.Name)
		default:
			text += fmt.Sprintf("  %s: %s\n", backup.Name, backup.Status())
		}
	}
	if text == "" || progress.Apply.BackupOnly() {
		return text
	}
	return "\nBackups\n" + text
}

type madeBackup struct {
	Name      string    `json:"name"`
	VMID      int       `json:"vmid"`
	VolID     string    `json:"volid"`
	Created   time.Time `json:"created"`
	Size      *int64    `json:"size"`
	Protected bool      `json:"protected"`
}

func madeBackups(progress applying.Progress) []madeBackup {
	return lists.Map(progress.Made(), func(made model.GuestBackup) madeBackup {
		return madeBackup{made.Name, made.VMID, made.VolID, made.Created, orNull(int64(made.Size)), made.Protected}
	})
}
