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

// RunCell is OutcomeCell, except that backups made by hand are not called an apply.
func RunCell(run journal.Apply, outcome journal.Outcome) kit.Cell {
	cell := OutcomeCell(outcome)
	if run.BackupOnly() {
		cell.Text = cmp.Or(map[journal.Result]string{journal.Applied: "✓ Backed up", journal.Running: "Backing up"}[outcome.Result], cell.Text)
	}
	if run.IsRestore() {
		cell.Text = cmp.Or(map[journal.Result]string{journal.Applied: "✓ Restored", journal.Running: "Restoring"}[outcome.Result], cell.Text)
	}
	return cell
}

// backedUp returns the share of the work that is done, by size.
func backedUp(backups []model.GuestBackup) float64 {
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

func (p *progressScreen) backupRemark() string {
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

// backupLines stands in for the steps until Terraform starts.
func (p *progressScreen) backupLines(width, room int) []string {
	backups, now, nameWidth := slices.Clone(p.progress.Backups), p.now(), 0
	if len(backups) > room {
		slices.SortStableFunc(backups, func(a, b model.GuestBackup) int { return cmp.Compare(backupUrgency[a.State], backupUrgency[b.State]) })
	}
	for _, backup := range backups {
		nameWidth = min(max(nameWidth, kit.Width(backup.Name)), width/3)
	}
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
			elapsed = clock(cmp.Or(backup.Ended, now).Sub(backup.Started))
		}
		name := kit.Strong.Of(kit.Fit(redact.Printable(backup.Name), nameWidth))
		lines = append(lines, timedRow(" "+backupSign(backup, now)+" "+name+"  ", redact.Printable(status), elapsed, width)...)
	}
	return append(lines, p.madeBackups(width)...)
}

// backupUrgency puts what went wrong first.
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

// madeBackups names the backups once all has ended.
func (p *progressScreen) madeBackups(width int) (lines []string) {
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
