package apply

import (
	"cmp"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

// RunCell returns the result of an apply, a manual backup or a restore.
func RunCell(run journal.Apply, outcome journal.Outcome) kit.Cell {
	var texts map[journal.Result]string
	switch {
	case run.IsRestore():
		texts = map[journal.Result]string{journal.Applied: "✓ Restored", journal.Running: "Restoring"}
	case run.BackupOnly():
		texts = map[journal.Result]string{journal.Applied: "✓ Backed up", journal.Running: "Backing up"}
	}
	cell := outcomeCell(outcome)
	cell.Text = cmp.Or(texts[outcome.Result], cell.Text)
	return cell
}

// backupFraction returns the share of the work that is done, by size.
func backupFraction(backups []model.GuestBackup) float64 {
	var done, total float64
	for _, backup := range backups {
		size := float64(max(backup.AtMost, 1))
		if total += size; backup.State == model.BackupDone {
			done += size
		} else {
			done += size * float64(backup.Percent) / 100
		}
	}
	return done / total
}

func (p *progressScreen) backupStatus() string {
	progress := p.progress
	switch {
	case p.running() && p.cancelling():
		return "The running backups are being stopped. Nothing else starts."
	case progress.Apply.BackupOnly():
		return progress.Tally()
	case progress.Phase == journal.CheckStep && p.running():
		return "Checking the files, the state and the cluster again."
	case p.running():
		return "Terraform starts when every backup is listed on its storage."
	case progress.Result == journal.Refused:
		return progress.Err().Error()
	}
	return "Terraform did not start, so nothing was applied."
}

// backupLines is shown instead of the steps until Terraform starts.
func (p *progressScreen) backupLines(width, room int) []string {
	backups, now := slices.Clone(p.progress.Backups), p.now()
	if len(backups) > room {
		slices.SortStableFunc(backups, func(a, b model.GuestBackup) int { return cmp.Compare(backupUrgency[a.State], backupUrgency[b.State]) })
	}
	nameWidth := min(kit.Widest(backups, func(backup model.GuestBackup) string { return backup.Name }), width/3)
	lines := kit.Findings(p.progress.Findings, width)
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	for _, backup := range backups {
		status, elapsed := backup.Status(), ""
		if backup.State == model.BackupDone {
			status = "backed up to " + backup.Storage + " (" + backup.Size.String() + ")"
		} else if backup.State == model.BackupPlanned && !p.running() {
			status = "never started"
		}
		if !backup.Started.IsZero() {
			elapsed = minutesSeconds(cmp.Or(backup.Ended, now).Sub(backup.Started))
		}
		name := kit.Strong.Of(kit.Fit(redact.Printable(backup.Name), nameWidth))
		lines = append(lines, timedRow(" "+backupSign(backup, now)+" "+name+"  ", redact.Printable(status), elapsed, width)...)
	}
	return append(lines, p.finishedBackupLines(width)...)
}

// backupUrgency sorts failed backups first.
var backupUrgency = map[model.BackupState]int{model.BackupRunning: 1, model.BackupQueued: 1, model.BackupPlanned: 2, model.BackupDone: 3}

func backupSign(backup model.GuestBackup, now time.Time) string {
	switch backup.State {
	case model.BackupQueued, model.BackupRunning:
		return spinnerAt(now)
	case model.BackupDone:
		return kit.Good.Of("✓")
	case model.BackupFailed:
		return kit.Danger.Of("✗")
	case model.BackupPlanned:
		return kit.Dim.Of("·")
	}
	return kit.Caution.Of("!")
}

// finishedBackupLines lists the backups once the run has ended.
func (p *progressScreen) finishedBackupLines(width int) (lines []string) {
	made := p.progress.Made()
	if p.running() || len(made) == 0 {
		return nil
	}
	lines = []string{"", " " + kit.Strong.Of("Backups")}
	for _, backup := range made {
		lines = append(lines, kit.Wrap(" "+redact.Printable(backup.Name+"  "+backup.VolID), width, 2)...)
	}
	return lines
}
