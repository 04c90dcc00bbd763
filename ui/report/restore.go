package report

import (
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/backingup"
)

// BackupTaken says when a backup was made and, for one of pvefleet's, why: "2026-01-31 21:00 (7h ago), before a restore".
func BackupTaken(backup model.Backup, now time.Time) string {
	why, _, _ := strings.Cut(backup.Note(), ",")
	return strings.TrimSuffix(timeAndAge(backup.Created, now)+", "+why, ", ")
}

func timeAndAge(at, now time.Time) string {
	return model.LocalTime(at) + " (" + model.Ago(now.Sub(at)) + ")"
}

// RestoreSteps numbers the steps of a restore, one on each line.
func RestoreSteps(steps []journal.RestoreStep) (lines []string) {
	for i, step := range steps {
		lines = append(lines, fmt.Sprintf("%2d. %-9s  %s", i+1, step.Title, step.Text))
	}
	return lines
}

// RestoreLoss describes the data loss of a restore over an existing guest.
func RestoreLoss(name string, first backingup.Plan) string {
	switch {
	case len(first.Backups) == 0:
		return "The current data of " + name + " is lost permanently."
	case !first.Whole():
		return "What the new backup of " + name + " leaves out may be lost permanently."
	}
	return "The current data of " + name + " will be only in the new backup."
}

// Continues says that a restore completes an earlier one.
func Continues(started time.Time) string {
	return "This finishes the restore that began at " + model.LocalTime(started) + "."
}

// Restored describes a guest after a successful restore.
func Restored(record journal.Restore) string {
	return fmt.Sprintf("%s is back as %d on %s, and the next apply keeps it.", record.Name, record.VMID, record.Node)
}
