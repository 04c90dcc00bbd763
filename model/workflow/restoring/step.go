package restoring

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"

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

// action is the work of one step. It looks before it acts, so that a second run does only what is left.
type action interface {
	do(ctx context.Context, r *run) error
}

// step lets the supervisor run an action.
type step struct {
	Word   string
	Action action
}

// run is what an action works with.
type run struct {
	*supervising.Supervisor
	cluster   Cluster
	terraform Terraform
	record    *journal.Restore
	// outcome is set by an apply that did not end well.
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
	if failure, failed := errors.AsType[*model.TerraformError](err); failed {
		for _, diagnostic := range failure.Diagnostics {
			supervisor.Emit(model.Event{Kind: model.EventDiagnostic, Message: "Error: " + diagnostic.Summary, Diagnostic: &diagnostic})
		}
		return journal.Outcome{Result: journal.Failed}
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
		return fmt.Errorf("recording how far the restore has come: %w", err)
	}
	return nil
}

func (r *run) log(format string, args ...any) {
	r.Emit(model.Event{Kind: model.EventLog, Message: fmt.Sprintf(format, args...)})
}

// progress is shown beside the step.
func (r *run) progress(text string) { r.Emit(model.Event{Kind: model.EventProgress, Message: text}) }

// read repeats a reading through an outage.
func (r *run) read(ctx context.Context, reading func() error) error {
	return supervising.Persist(ctx, reading, func(error) { r.progress("waiting for the cluster to answer again") })
}
