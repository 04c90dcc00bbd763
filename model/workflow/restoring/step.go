package restoring

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/supervising"
)

func init() {
	gob.Register(step{})
	for _, work := range []action{shutDown{}, deleteGuest{}, restoreData{}, startGuest{}, putEntries{}, applyOnly{}, lastPlan{}} {
		gob.Register(work)
	}
}

// action is the work of one step. It checks the current state first, so that a second run does only what is left.
type action interface {
	do(ctx context.Context, r *run) error
}

// step lets the supervisor run an action.
type step struct {
	Word   string
	Action action
}

// run has an action's dependencies.
type run struct {
	*supervising.Supervisor
	cluster   Cluster
	terraform Terraform
	record    *journal.Restore
	// outcome is set by an apply that did not succeed.
	outcome *journal.Outcome
}

func (s step) Kind() string { return s.Word }

func (s step) Run(ctx context.Context, supervisor *supervising.Supervisor) journal.Outcome {
	r, err := newRun(supervisor)
	if err == nil {
		err = s.Action.do(ctx, r)
	}
	switch {
	case err == nil && r.outcome != nil:
		return *r.outcome
	case err == nil:
		return journal.Outcome{Result: journal.Applied}
	case ctx.Err() != nil:
		return journal.Outcome{Result: journal.Cancelled}
	}
	return supervisor.Fail(err)
}

func newRun(supervisor *supervising.Supervisor) (*run, error) {
	opened, err := supervisor.Cluster()
	if err != nil {
		return nil, err
	}
	cluster, writes := opened.(Cluster)
	terraform, pushes := supervisor.Terraform.(Terraform)
	record, err := supervisor.Claim.Restore()
	if err == nil && (!writes || !pushes || record == nil) {
		err = errors.New("this supervisor was not set up for a restore")
	}
	return &run{Supervisor: supervisor, cluster: cluster, terraform: terraform, record: record}, err
}

func (r *run) save() error {
	if err := r.Claim.WriteRestore(*r.record); err != nil {
		return fmt.Errorf("recording the restore's progress: %w", err)
	}
	return nil
}

// progress is shown beside the step.
func (r *run) progress(text string) { r.Emit(model.Event{Kind: model.EventProgress, Message: text}) }

func (r *run) poll() supervising.Poller {
	return supervising.Poller{MaxPause: 2 * time.Second, Status: r.progress}
}
