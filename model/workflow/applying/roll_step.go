package applying

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/rolling"
	"pvefleet/model/surprise"
	"pvefleet/model/workflow/health"
	"pvefleet/model/workflow/supervising"
)

func init() { gob.Register(rollStep{}) }

// stageEarlier is the first stage of a resumed roll, which waits for the guests of the earlier one.
const stageEarlier = "earlier"

// rollStep applies a reviewed plan in batches. The reviewed plan itself is never applied.
type rollStep struct {
	RollOptions
	Roll *rolling.Roll
	// Agreed is what each batch is checked against. Its Document is replaced with each batch's plan.
	Agreed  checkStep
	Whole   model.PlanOptions
	Options model.ApplyOptions
	Boots   map[string][]health.Guest
	Awaited []health.Guest
}

func (a Applier) rollStep(planned *Planned, options model.ApplyOptions) (rollStep, error) {
	r, err := planned.Rollout(a.Roll)
	if err != nil {
		return rollStep{}, err
	}
	agreed, err := planned.checkStep(nil, a.Backup.Backups)
	agreed.Document = nil
	return rollStep{
		RollOptions: r.RollOptions, Roll: r.roll, Agreed: agreed, Whole: planned.Options, Options: options,
		Boots: r.boots, Awaited: r.awaited,
	}, err
}

// Kind implements supervising.Step.
func (rollStep) Kind() string { return journal.RollStep }

// Run implements supervising.Step.
func (r rollStep) Run(ctx context.Context, s *supervising.Supervisor) journal.Outcome {
	run := &roller{rollStep: r, s: s}
	err := run.runBatches(ctx)
	if because, isStale := errors.AsType[staleReason](err); isStale && run.changed && len(r.Roll.Left) == 0 {
		run.warn("Every reviewed change is applied, but the last plan was skipped: " + string(because) + " since the review")
		err = nil
	} else if isStale && run.changed {
		err = fmt.Errorf("%s since the review, so the roll has stopped", string(because))
	}
	ended, hasEnded := errors.AsType[rollEnded](err)
	_, unreviewed := errors.AsType[*rolling.Unreviewed](err)
	switch {
	case err == nil:
		return journal.Outcome{Result: journal.Applied}
	case hasEnded:
		return ended.Outcome
	case ctx.Err() != nil:
		return journal.Outcome{Result: journal.Cancelled}
	case !run.changed && (unreviewed || errors.Is(err, model.ErrRefused)):
		return s.Refuse(err)
	}
	return s.Fail(err)
}

// rollEnded ends a roll when the reason is already in the journal.
type rollEnded struct{ journal.Outcome }

func (e rollEnded) Error() string { return "the roll has ended: " + string(e.Result) }

// roller is a roll under way.
type roller struct {
	rollStep
	s  *supervising.Supervisor
	at model.Batch
	// batches counts the batches that have taken guests down, and changed is set once anything is applied.
	batches int
	changed bool
	// passed lists the guests that have come back.
	passed []health.Guest
}

func (r *roller) runBatches(ctx context.Context) error {
	if len(r.Awaited) > 0 {
		r.enter(stageEarlier)
		if err := r.await(ctx, r.Awaited); err != nil {
			return err
		}
	}
	for {
		if err := r.waitWhilePaused(ctx); err != nil {
			return err
		}
		batch := r.Roll.Next()
		r.enter(string(batch.Stage))
		applied, err := r.tryBatch(ctx, batch)
		if err != nil {
			return err
		}
		if applied && batch.Stage == rolling.Rest || r.Roll.OnlyRepeats() {
			if r.Roll.Repeats != nil {
				r.warn("A new plan would update these again, which the roll did not do: " + strings.Join(r.Roll.Repeats, ", "))
			}
			return nil
		}
	}
}

func (r *roller) warn(summary string) {
	r.s.Emit(model.Event{Kind: model.EventDiagnostic, Message: summary, Diagnostic: &model.Diagnostic{Warning: true, Summary: summary}})
}

func (r *roller) enter(stage string) {
	next := model.Batch{Stage: stage, Number: r.batches, Of: r.batches + len(r.Roll.Forecast())}
	if stage == string(rolling.Guests) {
		next.Number++
		next.Of = max(next.Of, next.Number)
	}
	r.setBatch(next)
}

func (r *roller) setBatch(at model.Batch) {
	if at != r.at {
		r.at = at
		r.s.Emit(model.Event{Kind: model.EventBatch, Batch: &at, Message: "Roll: " + DescribeBatch(at)})
	}
}

func (r *roller) waitWhilePaused(ctx context.Context) error {
	for tick := time.Tick(followEvery); ctx.Err() == nil && r.s.Claim.Asked(journal.Pause); {
		r.setBatch(model.Batch{Stage: r.at.Stage, Number: r.batches, Of: r.batches + len(r.Roll.Forecast()), Paused: true})
		select {
		case <-ctx.Done():
		case <-tick:
		}
	}
	return ctx.Err()
}

// tryBatch plans a batch, and applies it if it is part of the reviewed plan and takes no other guest down.
func (r *roller) tryBatch(ctx context.Context, batch rolling.Batch) (applied bool, err error) {
	planned, err := r.plan(ctx, batch)
	if err != nil {
		return false, err
	}
	resources := planned.plan.Resources(nil)
	if admitted, err := r.Roll.Admit(batch, resources); !admitted {
		if err == nil && r.Roll.Repeats == nil {
			r.s.Log("This depends on guests that must go down first, so it waits for them")
		}
		return false, err
	}
	if again, err := r.recheck(ctx, planned, resources); again || err != nil {
		return false, err
	}
	var boots []health.Guest
	for _, resource := range resources {
		if resource.Deposed == "" && batch.Stage != rolling.Moves {
			boots = append(boots, r.Boots[resource.Address]...)
		}
	}
	if batch.Stage == rolling.Moves || !review.Of(planned.plan, review.Context{}).Empty() {
		if err := r.apply(ctx, planned, batch, boots); err != nil {
			return false, err
		}
	}
	for _, address := range r.Roll.Done(batch, resources) {
		r.s.Emit(model.Event{Kind: model.EventRolled, Address: address, Message: address + ": applied"})
	}
	if batch.Stage == rolling.Guests {
		r.batches++
	}
	return true, r.await(ctx, boots)
}

// plan returns the plan of a batch, together with the approved review.
func (r *roller) plan(ctx context.Context, batch rolling.Batch) (*Planned, error) {
	root, err := r.Agreed.checkFiles(r.s)
	if err != nil {
		return nil, err
	}
	options := batch.Options
	if options.SkipRefresh = r.Whole.SkipRefresh && !options.RefreshOnly; options.Targets == nil {
		options.Targets = r.Whole.Targets
	}
	r.s.Log("Planning " + cmp.Or(strings.Join(options.Targets, ", "), "the whole root"))
	saved, err := r.s.Terraform.Plan(ctx, options, nil)
	if err != nil {
		return nil, err
	}
	agreed := r.Agreed
	agreed.Document = saved.JSON
	planned, err := agreed.planned(root)
	if err != nil {
		return nil, err
	}
	planned.file = saved.File
	r.s.Redactor.Add(planned.plan.Secrets()...)
	return planned, nil
}

// recheck narrows the review to the batch and checks it against the cluster again. It reports whether to plan again.
func (r *roller) recheck(ctx context.Context, planned *Planned, resources []review.Resource) (again bool, err error) {
	planned.Review.Changes = slices.DeleteFunc(planned.Review.Changes, func(change review.Change) bool {
		return !slices.ContainsFunc(resources, func(other review.Resource) bool {
			return other.Address == change.Address && other.Deposed == change.Deposed
		})
	})
	if len(planned.Review.Changes) > 0 {
		survey, err := surveyWithRetry(ctx, r.s, planned)
		if err != nil {
			return false, fmt.Errorf("the cluster could not be checked before the next batch: %w", err)
		}
		backups := slices.DeleteFunc(slices.Clone(r.Agreed.Backups), func(backup model.GuestBackup) bool {
			return !slices.ContainsFunc(planned.Review.Changes, func(c review.Change) bool { return c.Before.VMID == backup.VMID })
		})
		if err := planned.changedSince(survey, backups); err != nil {
			return false, err
		}
		if down := r.wentDownAgain(survey); len(down) > 0 {
			return true, r.await(ctx, down)
		}
	}
	// A file may have been saved while Terraform read it.
	_, err = r.Agreed.checkFiles(r.s)
	return r.s.Claim.Asked(journal.Pause), cmp.Or(ctx.Err(), err)
}

// wentDownAgain returns the guests that came back but have stopped since, and removes them from passed.
func (r *roller) wentDownAgain(survey *model.Survey) (down []health.Guest) {
	r.passed = slices.DeleteFunc(r.passed, func(guest health.Guest) bool {
		live, _ := survey.Guest(guest.Spec.VMID)
		if live.Status == "stopped" || live.NodeDown {
			down = append(down, guest)
			return true
		}
		return false
	})
	return down
}

func (r *roller) apply(ctx context.Context, planned *Planned, batch rolling.Batch, boots []health.Guest) error {
	step := supervising.Apply{PlanFile: planned.file, Options: r.Options}
	if limit := batch.Parallelism; limit > 0 {
		step.Options.Parallelism = min(limit, cmp.Or(r.Options.Parallelism, limit))
	}
	if len(planned.Review.Changes) > 0 {
		state, err := readState(ctx, r.s.Terraform)
		if err != nil {
			return err
		}
		// A guest of another batch counts as unchanged, so restarting or deleting it is a surprise.
		step.Scope = surprise.Scope{Logins: planned.Root.Logins(), Guests: surprise.GuestsOf(planned.Review, state)}
	}
	for _, guest := range boots {
		r.report(health.Report{Guest: guest, Health: model.Health{Name: guest.Name, State: model.HealthDue, Bystander: guest.Bystander}})
	}
	outcome := step.Run(ctx, r.s)
	switch {
	case outcome.Result == journal.Refused && r.changed:
		return stale("the state has changed")
	case outcome.Result != journal.Applied:
		outcome.Complete = false
		return rollEnded{outcome}
	}
	r.changed = true
	return nil
}
