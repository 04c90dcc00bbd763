package applying

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// recheck reviews the plan against the cluster as it is now. Consent and --force cover only what the user
// saw, so a different guest, or a new blocker, data loss or downtime, stops the apply.
func (a Applier) recheck(ctx context.Context, planned *Planned) error {
	survey, err := planned.sources.survey(ctx, planned.surveyRequest())
	if err == nil && !a.Force {
		err = checkConfigsReadable(planned, survey)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && planned.Survey != nil && !a.Force:
		return model.Errorf(model.ErrRefused, "the cluster could not be checked again, so nothing was applied (--force skips this): %w", err)
	case err != nil:
		return nil
	}
	if err := planned.changedSince(survey, a.Backup.Backups); err != nil {
		return err
	}
	return a.Backup.Recheck(survey)
}

// changedSince refuses the plan if the cluster has changed in a way that the user did not approve.
func (p *Planned) changedSince(survey *model.Survey, backups []model.GuestBackup) error {
	for _, change := range p.Review.Changes {
		if why := p.changedGuest(change, survey); why != "" {
			return stale("the cluster has changed (" + why + ")")
		}
	}
	if why := cmp.Or(newHarm(p.Review, p.reviewWith(survey)), p.newlyLeftOut(backups, survey)); why != "" {
		return stale("the cluster has changed (" + why + ")")
	}
	return nil
}

// checkConfigsReadable returns an error if a guest that loses data can no longer be identified by its configuration.
func checkConfigsReadable(planned *Planned, now *model.Survey) error {
	if planned.Survey == nil {
		return nil
	}
	for _, change := range planned.Review.Losses() {
		vmid := change.Before.VMID
		if _, listed := now.Guest(vmid); listed && planned.Survey.Configs[vmid] != nil && now.Configs[vmid] == nil {
			return fmt.Errorf("the configuration of %s (%d) could not be read", change.Name, vmid)
		}
	}
	return nil
}

// changeKey distinguishes the changes at one address: the current object's and each deposed object's.
type changeKey struct{ address, deposed string }

// newHarm describes a blocker, data loss or downtime that a second review has and the approved one did not, or returns "".
func newHarm(before, now *review.Review) string {
	seen := map[[2]string]bool{}
	for _, blocker := range before.Blockers() {
		seen[[2]string{blocker.Code, blocker.Address}] = true
	}
	for _, blocker := range now.Blockers() {
		if !seen[[2]string{blocker.Code, blocker.Address}] {
			return blocker.Message
		}
	}
	agreed := map[changeKey]review.Change{}
	for _, change := range before.Changes {
		agreed[changeKey{change.Address, change.Deposed}] = change
	}
	for _, change := range now.Changes {
		was := agreed[changeKey{change.Address, change.Deposed}]
		switch lost := slices.IndexFunc(change.Lost, func(loss review.Loss) bool { return !slices.Contains(was.Lost, loss) }); {
		case lost >= 0:
			return change.Name + " would now lose " + change.Lost[lost].String()
		case !change.HasDowntime() || was.Impact == impact.Unknown:
		case !was.HasDowntime() || change.Impact == impact.Stop && was.Impact != impact.Stop:
			return change.Name + " would or might now go down"
		case slices.ContainsFunc(change.Affects, func(guest review.Affected) bool { return !slices.Contains(was.Affects, guest) }):
			return change.Name + " would now take down " + change.AffectedNames()
		case change.HardStop && !was.HardStop:
			return change.Name + " would now have its power cut"
		}
	}
	return ""
}
