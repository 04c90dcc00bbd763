package report

import (
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/review"
)

// backupAge briefly describes the newest backup of a guest that loses data. It is "" if the cluster was not queried.
func backupAge(change review.Change) string {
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

// backupText is backupAge with its caveats and the volumes that a backup leaves out.
func backupText(change review.Change) string {
	backup, text := change.Backup, backupAge(change)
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

// WorstBackup summarises the backups of several guests by the worst case: none, then unknown, then the oldest.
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
		return backupAge(changes[0])
	case counts[review.BackupNone] > 0:
		return "no backup for " + model.Count(counts[review.BackupNone], "guest")
	case counts[review.BackupUnknown] > 0:
		return "backups: unknown"
	case counts[review.BackupFound] > 0:
		return "backups up to " + model.ShortDuration(time.Duration(oldest)*time.Second) + " old"
	}
	return ""
}

// BackupCell is a table cell: the age of a guest's newest backup, "none", or "?" if unknown.
func BackupCell(cover model.GuestCover, now time.Time) string {
	if newest, found := cover.Newest(); found {
		return model.ShortDuration(now.Sub(newest.Created))
	}
	if cover.Unknown != "" {
		return "?"
	}
	return "none"
}
