package applying

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
)

// Made returns the backups that their storages list.
func (p Progress) Made() []model.GuestBackup {
	return lists.Keep(p.Backups, func(backup model.GuestBackup) bool { return backup.State == model.BackupDone })
}

// OnlyBackups reports whether only backups have started, so the guests and the state are unchanged.
func (p Progress) OnlyBackups() bool {
	return len(p.Backups) > 0 && !p.changing && !p.Apply.IsRestore()
}

// backupErr is Err for a run that got no further than its backups.
func (p Progress) backupErr() error {
	missing := model.Count(len(p.Backups)-len(p.Made()), "backup")
	switch {
	case p.Apply.BackupOnly() && p.Result == journal.Cancelled:
		return errors.New("cancelled, with " + missing + " not made")
	case p.Apply.BackupOnly():
		return errors.New(missing + " failed or may still be running")
	case p.Result == journal.Cancelled:
		return errors.New("cancelled before Terraform started, so nothing was applied")
	}
	return errors.New("the apply failed before Terraform started, so nothing was applied: fix what is reported above, then apply again")
}

// takePhase follows the supervisor from one of its steps to the next.
func (t *tracker) takePhase(event model.Event) {
	kinds := strings.Fields(t.Apply.Steps)
	if number, _ := strconv.Atoi(event.ID); number >= 1 && number <= len(kinds) {
		t.Phase = kinds[number-1]
		t.changing = t.changing || t.Phase != journal.BackupStep && t.Phase != journal.CheckStep
	}
}

func (t *tracker) takeBackup(backup *model.GuestBackup) {
	at := slices.IndexFunc(t.Backups, func(b model.GuestBackup) bool { return backup != nil && b.VMID == backup.VMID })
	if at < 0 {
		return
	}
	t.Backups[at] = *backup
	if backup.State != model.BackupDone {
		return
	}
	for i := range t.Steps {
		if step := &t.Steps[i]; step.Guest && step.VMID == backup.VMID && step.LosesData() {
			step.BackedUp = true
		}
	}
}

// backupFindings reports the backups that did not finish, and why.
func backupFindings(progress Progress) (findings []model.Finding) {
	for _, backup := range progress.Backups {
		finding := model.Finding{Code: "backup-failed", Severity: model.Blocker}
		switch backup.State {
		case model.BackupUnfollowed:
			finding.Code, finding.Severity = "backup-unfollowed", model.Warning
			finding.Message = fmt.Sprintf("The backup of %s may still be running on %s, and keeps the guest locked until it ends",
				backup.Name, backup.Node)
			finding.Fix = "`pvefleet backups " + backup.Name + "` lists it once it has finished. To end it sooner, stop its task in Proxmox."
			if backup.Error != "" {
				finding.Message += ": " + backup.Error
			}
		case model.BackupFailed:
			finding.Message = fmt.Sprintf("The backup of %s to %s failed: %s", backup.Name, backup.Storage, backup.Error)
			finding.Fix = "The task's log is in `pvefleet history last`. Fix the cause, or name another storage."
		default:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}
