package applying

import (
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/model/workflow/backingup"
)

// BackupPlan returns the backups to run before the apply: one for each guest that loses data.
func (p *Planned) BackupPlan(options backingup.Options) backingup.Plan {
	guests, outside := p.atRisk()
	plan := backingup.Choose(p.Survey, guests, options)
	plan.Findings = append(plan.Findings, outside...)
	return plan
}

// BackupChoices returns the BackupPlan with no storage named, and then one for each other usable storage.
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
			// On the cluster that was read, its VMID may belong to an unrelated guest.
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

// newlyLeftOut describes a disk that the backups would no longer contain, or returns "".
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
