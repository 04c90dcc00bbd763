package report

import (
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/review"
)

// BackupAge says in a few words whether a guest that loses data has a backup, or is "" if the cluster was not asked.
func BackupAge(change review.Change) string {
	switch backup := change.Backup; {
	case backup == nil:
		return ""
	case backup.State == review.BackupFound:
		return "newest backup " + model.ShortDuration(time.Duration(backup.AgeSeconds)*time.Second) + " old"
	case backup.State == review.BackupNone:
		return "no backup"
	}
	return "backup: unknown"
}

// backupText adds to BackupAge what qualifies it, and what a backup does not hold.
func backupText(change review.Change) string {
	backup, text := change.Backup, BackupAge(change)
	if backup == nil {
		return ""
	}
	var remarks []string
	switch {
	case backup.State == review.BackupUnknown && backup.Unknown != "":
		remarks = append(remarks, backup.Unknown)
	case backup.State == review.BackupFound:
	case backup.Damaged > 0:
		remarks = append(remarks, fmt.Sprintf("%d failed verification", backup.Damaged))
	case backup.Earlier > 0:
		remarks = append(remarks, "only of an earlier guest with this VMID")
	}
	if backup.JobDisabled {
		remarks = append(remarks, "its backup job is disabled")
	}
	if len(remarks) > 0 {
		text += " (" + strings.Join(remarks, "; ") + ")"
	}
	if len(backup.Omits) > 0 {
		text += separator + "a backup leaves out " + strings.Join(backup.Omits, ", ")
	}
	return text
}

// WorstBackup sums up the backups of several guests by the worst case: none, then unknown, then the oldest.
func WorstBackup(changes []review.Change) string {
	counts, oldest := map[review.BackupState]int{}, int64(0)
	for _, change := range changes {
		if change.Backup != nil {
			counts[change.Backup.State]++
			oldest = max(oldest, change.Backup.AgeSeconds)
		}
	}
	switch {
	case len(changes) == 1:
		return BackupAge(changes[0])
	case counts[review.BackupNone] > 0:
		return fmt.Sprintf("no backup of %d", counts[review.BackupNone])
	case counts[review.BackupUnknown] > 0:
		return "backups: unknown"
	case counts[review.BackupFound] > 0:
		return "backups up to " + model.ShortDuration(time.Duration(oldest)*time.Second) + " old"
	}
	return ""
}

// BackupCell is a guest's cover in one word, for a table: the age of its newest backup, "none", or "?" if that cannot be told.
func BackupCell(cover model.GuestCover, now time.Time) string {
	if newest, found := cover.Newest(); found {
		return model.ShortDuration(now.Sub(newest.Created))
	}
	if cover.Unknown != "" {
		return "?"
	}
	return "none"
}
