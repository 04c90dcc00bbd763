package applying

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/supervising"
)

// BackupPlan returns the backups that would come before the apply: one of each guest that loses data.
func (p *Planned) BackupPlan(options backingup.Options) backingup.Plan {
	guests, outside := p.atRisk()
	plan := backingup.Choose(p.Survey, guests, options)
	plan.Findings = append(plan.Findings, outside...)
	return plan
}

// BackupChoices returns the BackupPlan with no storage named, and then one for each other storage that would do.
func (p *Planned) BackupChoices(force bool) []backingup.Plan {
	guests, outside := p.atRisk()
	plans := backingup.Choices(p.Survey, guests, force)
	for i := range plans {
		plans[i].Findings = append(plans[i].Findings, outside...)
	}
	return plans
}

// atRisk returns the guests that lose data, and the other losses, which no backup of a guest covers.
func (p *Planned) atRisk() (guests []backingup.Guest, outside []model.Finding) {
	seen := map[int]bool{}
	add := func(name string, vmid int) {
		if vmid == 0 || !seen[vmid] {
			guests, seen[vmid] = append(guests, backingup.Guest{Name: name, VMID: vmid}), true
		}
	}
	severalClusters := p.Root != nil && p.Survey != nil && p.severalClusters()
	for _, change := range p.Review.Losses() {
		switch {
		case change.Guest && severalClusters && !p.isListed(change):
			// Its VMID may be a stranger's on the cluster that was read.
			add(change.Name, 0)
		case change.Guest:
			add(change.Name, change.Before.VMID)
		case len(change.Affects) == 0:
			outside = append(outside, backingup.Outside("the data of "+change.Name))
		}
		for _, guest := range change.Affects {
			add(guest.Name, guest.VMID)
		}
	}
	return guests, outside
}

func (p *Planned) isListed(change review.Change) bool {
	live, listed := p.Survey.Guest(change.Before.VMID)
	return listed && live.Name == change.Before.Name
}

// newlyLeftOut names a disk that the backups were expected to hold and no longer would, or returns "".
func (p *Planned) newlyLeftOut(backups []model.GuestBackup, now *model.Survey) string {
	for _, backup := range backups {
		live, _ := now.Guest(backup.VMID)
		known := p.Survey.Configs[backup.VMID].NotInBackup(live.Kind)
		for _, omission := range now.Configs[backup.VMID].NotInBackup(live.Kind) {
			if !slices.Contains(known, omission) {
				return fmt.Sprintf("the backup of %s would now leave out %s", backup.Name, omission)
			}
		}
	}
	return ""
}

// Backer backs guests up by hand, under the same supervisor as an apply.
type Backer struct {
	Sources
	Applier Applier
}

// Survey reads what backingup.Choose must know of these guests.
func (b Backer) Survey(ctx context.Context, guests []backingup.Guest) (*model.Survey, error) {
	if b.Applier.ReadOnly {
		return nil, model.ErrReadOnly
	}
	if err := (History{Dir: b.Dir}).idle(); err != nil {
		return nil, err
	}
	vmids := make([]int, len(guests))
	for i, guest := range guests {
		vmids[i] = guest.VMID
	}
	return b.survey(ctx, backingup.SurveyRequest(vmids))
}

// Start hands the backups to a process that outlives this one, and returns at once. It needs no root.
func (b Backer) Start(ctx context.Context, plan backingup.Plan) (journal.Apply, error) {
	if b.Applier.ReadOnly {
		return journal.Apply{}, model.ErrReadOnly
	}
	folder, err := journal.FolderFor(b.Dir)
	if err != nil {
		return journal.Apply{}, err
	}
	record := journal.Record{Summary: "back up " + plan.Summary()}
	record.User, record.Commit = b.Applier.Author(ctx)
	reviewed := journal.Reviewed{Review: []byte(`{"changes":[],"findings":[]}`), Backups: plan.Backups}
	steps := []supervising.Step{supervising.Backup{Guests: plan.Backups, Reason: "by hand", KeepGoing: true}}
	return hand(folder, record, reviewed, steps, func(claim *journal.Claim) error { return b.Applier.Detach(nil, claim, steps) })
}

// Made returns the backups that their storages list.
func (p Progress) Made() []model.GuestBackup {
	return slices.DeleteFunc(slices.Clone(p.Backups), func(backup model.GuestBackup) bool { return backup.State != model.BackupDone })
}

// OnlyBackups reports whether backups are all that has begun, so that no guest and no state has been changed.
func (p Progress) OnlyBackups() bool {
	return len(p.Backups) > 0 && !p.changing && !p.Apply.IsRestore()
}

// backupErr is Err for a run that ended with its backups.
func (p Progress) backupErr() error {
	missing := model.Count(len(p.Backups)-len(p.Made()), "backup")
	switch {
	case p.Apply.BackupOnly() && p.Result == journal.Cancelled:
		return errors.New("cancelled, with " + missing + " not made")
	case p.Apply.BackupOnly():
		return errors.New(missing + " could not be made or followed to the end")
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

// backupFindings says which backups were not made, and why.
func backupFindings(progress Progress) (findings []model.Finding) {
	for _, backup := range progress.Backups {
		finding := model.Finding{Code: "backup-failed", Severity: model.Blocker}
		switch backup.State {
		case model.BackupUnfollowed:
			finding.Code, finding.Severity = "backup-unfollowed", model.Warning
			finding.Message = fmt.Sprintf("The backup of %s may still be running on %s, and keeps the guest locked until it ends", backup.Name, backup.Node)
			finding.Fix = "`pvefleet backups " + backup.Name + "` lists it once it is made. To end it sooner, stop its task in Proxmox."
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
