package applying

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// ErrReadOnly refuses anything that would change the state or the cluster.
var ErrReadOnly = model.Errorf(model.ErrRefused, "--read-only allows no apply and no change to the state: leave the flag out")

// ErrBlocked follows the refusal of a plan that has a blocker.
var ErrBlocked = errors.New("nothing was applied: put that right, or override it with --force")

// Applier starts the apply of a reviewed plan.
type Applier struct {
	Force, ReadOnly bool
	// Author returns who applies, and the root's git commit if it has one.
	Author func(context.Context) (user, commit string)
}

// Admit says why a plan may not be applied, whatever the user would answer. Ask for consent after it.
func (a Applier) Admit(planned *Planned) error {
	switch {
	case a.ReadOnly:
		return ErrReadOnly
	case hasUnsavedState(planned.sources.Dir) && !a.Force:
		return ErrUnsavedState
	}
	err := planned.Review.Verdict("", a.Force)
	if errors.Is(err, model.ErrRefused) {
		return errors.Join(err, ErrBlocked)
	}
	return err
}

// Start checks the plan once more, hands it to a process that outlives this one, and returns at once.
func (a Applier) Start(ctx context.Context, planned *Planned, options model.ApplyOptions) (journal.Apply, error) {
	if err := a.Admit(planned); err != nil {
		return journal.Apply{}, err
	}
	record := journal.Record{Workspace: planned.Workspace, Summary: planned.Review.Summary(), Forced: len(planned.Review.Blockers()) > 0}
	record.User, record.Commit = a.Author(ctx)
	if err := a.recheck(ctx, planned); err != nil {
		return journal.Apply{}, err
	}
	if err := planned.Stale(); err != nil {
		return journal.Apply{}, err
	}
	if ctx.Err() != nil {
		return journal.Apply{}, ctx.Err()
	}
	return begin(planned, record, options)
}

func begin(planned *Planned, record journal.Record, options model.ApplyOptions) (journal.Apply, error) {
	folder, err := journal.FolderFor(planned.sources.Dir)
	if err != nil {
		return journal.Apply{}, err
	}
	// Terraform would overwrite the file if this apply could not save its state either.
	if hasUnsavedState(planned.sources.Dir) {
		if _, err := keepUnsavedState(planned.sources.Dir, folder); err != nil {
			return journal.Apply{}, err
		}
	}
	document, err := json.Marshal(planned.Review)
	if err != nil {
		return journal.Apply{}, err
	}
	record.Started = time.Now()
	claim, err := folder.Begin(record, journal.Reviewed{Review: planned.sources.Redactor.JSON(document), Guests: guestsOf(planned)})
	if err != nil {
		return journal.Apply{}, err
	}
	if err := planned.terraform.Apply(claim, planned.file, options); err != nil {
		claim.Abandon()
		return journal.Apply{}, err
	}
	claim.Close()
	return claim.Apply, nil
}

// recheck reviews the plan against the cluster as it is now. Consent and --force
// cover what the user saw, so a blocker or a loss that has come up since stops the apply.
func (a Applier) recheck(ctx context.Context, planned *Planned) error {
	survey, err := planned.sources.survey(ctx, planned.plan.SurveyRequest())
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && planned.Survey != nil && !a.Force:
		return model.Errorf(model.ErrRefused, "the cluster could not be checked again, so nothing was applied (--force goes on without): %w", err)
	case err != nil:
		return nil
	}
	before, now := planned.Review, planned.reviewWith(survey)
	seen := map[[2]string]bool{}
	for _, blocker := range before.Blockers() {
		seen[[2]string{blocker.Code, blocker.Address}] = true
	}
	for _, blocker := range now.Blockers() {
		if !seen[[2]string{blocker.Code, blocker.Address}] {
			return stale("the cluster has changed (" + blocker.Message + ")")
		}
	}
	agreed := map[string]review.Change{}
	for _, change := range before.Changes {
		agreed[change.Address] = change
	}
	for _, change := range now.Changes {
		if was := agreed[change.Address]; len(change.Loses) > len(was.Loses) || change.HasDowntime() && !was.HasDowntime() {
			return stale("the cluster has changed (" + change.Name + " would suffer more than the review said)")
		}
	}
	return nil
}

func guestsOf(planned *Planned) map[string]journal.Guest {
	guests := map[string]journal.Guest{}
	for _, change := range planned.Review.Changes {
		after := change.After
		if !change.Guest || after.Kind == "" {
			continue
		}
		guest := journal.Guest{Kind: after.Kind, VMID: after.VMID, Cloned: after.CloneOf != 0, Started: after.Started, Agent: after.Agent}
		if !slices.Contains(operationsOf(change), opCreate) {
			guest.VMID = change.VMID
		}
		if len(after.NICs) > 0 {
			guest.IPv4 = after.NICs[0].IPv4
		}
		// The events' addresses are redacted too, and must match.
		guests[planned.sources.Redactor.Text(change.Address)] = guest
	}
	return guests
}
