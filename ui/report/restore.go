package report

import (
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// BackupTaken says when a backup was made: "2026-01-31 21:00 (7h ago)".
func BackupTaken(backup model.Backup, now time.Time) string {
	return fmt.Sprintf("%s (%s ago)", backup.Created.Local().Format("2006-01-02 15:04"), model.ShortDuration(max(now.Sub(backup.Created), 0)))
}

// RestoreSteps numbers the steps of a restore, one on each line.
func RestoreSteps(steps []journal.RestoreStep) (lines []string) {
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("%2d. %-9s  %s", i+1, step.Title, step.Text))
	}
	return lines
}

// RestoreLoss says what a restore over a guest costs.
func RestoreLoss(name string, backedUp bool) string {
	if backedUp {
		return "The present data of " + name + " will be only in the new backup."
	}
	return "The present data of " + name + " is lost for good."
}

// Continues says that a restore completes an earlier one.
func Continues(started time.Time) string {
	return "This finishes the restore that began at " + started.Local().Format("2006-01-02 15:04") + "."
}

// Restored says how a restore that ended well has left the guest.
func Restored(record journal.Restore, plan string) string {
	return fmt.Sprintf("%s is back as %d on %s, and Terraform keeps it. Plan: %s", record.Name, record.VMID, record.Node, strings.TrimSpace(plan))
}
