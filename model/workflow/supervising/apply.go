package supervising

import (
	"context"
	"encoding/gob"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/surprise"
)

func init() { gob.Register(Apply{}) }

// Apply is the step that applies a saved plan, and cancels it at the first restart or data loss that the review did not predict.
type Apply struct {
	PlanFile []byte
	Options  model.ApplyOptions
	Scope    surprise.Scope
	// Unwatched explains any known gaps in Scope.
	Unwatched []string
}

// Kind implements Step.
func (Apply) Kind() string { return "apply" }

// Run implements Step.
func (a Apply) Run(ctx context.Context, s *Supervisor) journal.Outcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w := &watch{supervisor: s, scope: a.Scope, cancelApply: func() {
		// The request shows every console that the apply is cancelled. Cancelling the context also works on a full disk.
		cancel()
		_ = s.Claim.Ask(journal.Cancel)
	}}
	for _, reason := range a.Unwatched {
		w.reportUnwatched(reason)
	}
	end := w.begin(ctx)
	outcome, err := journal.Outcome{Result: journal.Cancelled}, error(nil)
	if ctx.Err() == nil {
		outcome, err = s.Terraform.ApplyAndWait(ctx, s.Claim, a.PlanFile, a.Options)
	}
	if err != nil {
		outcome = s.Fail(err)
	}
	// The cancel races with the end of the apply. The result must be the same either way.
	if outcome.Surprised = end(); outcome.Surprised && outcome.Result == journal.Applied {
		outcome.Result, outcome.Complete = journal.Cancelled, true
	}
	return outcome
}
