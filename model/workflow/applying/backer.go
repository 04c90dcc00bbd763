package applying

import (
	"context"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/backingup"
	"pvefleet/model/workflow/supervising"
)

// Backer runs manual backups under the same supervisor as an apply.
type Backer struct {
	Sources
	Applier Applier
}

// Survey reads the cluster data that backingup.Choose needs for these guests.
func (b Backer) Survey(ctx context.Context, guests []backingup.Guest) (*model.Survey, error) {
	if b.Applier.ReadOnly {
		return nil, model.ErrReadOnly
	}
	if err := (History{Dir: b.Dir}).checkIdle(); err != nil {
		return nil, err
	}
	vmids := lists.Map(guests, func(guest backingup.Guest) int { return guest.VMID })
	return b.survey(ctx, backingup.SurveyRequest(vmids))
}

// Start passes the backups to a detached process and returns immediately. It needs no root.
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
	reviewed := journal.WithoutPlan(plan.Backups)
	steps := []supervising.Step{supervising.Backup{Guests: plan.Backups, Reason: "by hand", KeepGoing: true}}
	return startClaimed(folder, record, reviewed, steps, func(claim *journal.Claim) error { return b.Applier.Detach(nil, claim, steps) })
}
