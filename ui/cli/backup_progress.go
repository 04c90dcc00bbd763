package cli

import (
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/report"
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

// resultWord returns the result in terms that fit the kind of run.
func resultWord(run journal.Apply, result journal.Result) string {
	if run.BackupOnly() && result == journal.Applied {
		return "backed up"
	}
	if run.IsAction() {
		return report.ActionResult(result)
	}
	if run.IsRestore() && result == journal.Applied {
		return string(restored)
	}
	return string(result)
}

func reviewText(progress applying.Progress) string {
	if progress.Apply.BackupOnly() {
		return progress.Apply.Summary + "\n"
	}
	if record := progress.Restore; record != nil {
		text := "Restore " + record.Name + " from " + record.VolID + "\n" + strings.Join(report.RestoreSteps(record.Steps), "\n") + "\n"
		if record.Plan == nil {
			return text
		}
		return text + "\n" + report.Text(progress.Review)
	}
	return report.Text(progress.Review)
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
	backups := []madeBackup{}
	for _, made := range progress.Made() {
		backups = append(backups, madeBackup{made.Name, made.VMID, made.VolID, made.Created, orNull(int64(made.Size)), made.Protected})
	}
	return backups
}
