// Package supervising is the work of the one detached process that changes the cluster and the
// state: it runs a list of steps in order, and reports through the journal alone.
package supervising

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/health"
)

// requestsEvery is how soon a request to cancel is noticed.
const requestsEvery = 50 * time.Millisecond

// Step is one piece of the work. It reaches the supervisor by pipe, so
// its type is registered with encoding/gob and its fields are exported.
type Step interface {
	// Kind is one word, which the journal keeps.
	Kind() string
	// Run ends early when ctx does, as far as that is safe. Only the result Applied lets the next step run.
	Run(ctx context.Context, s *Supervisor) journal.Outcome
}

// Kinds spells a list of steps for the journal's record.
func Kinds(steps []Step) string {
	kinds := make([]string, len(steps))
	for i, step := range steps {
		kinds[i] = step.Kind()
	}
	return strings.Join(kinds, " ")
}

// Terraform runs the CLI in the root.
type Terraform interface {
	ApplyAndWait(ctx context.Context, claim *journal.Claim, planFile []byte, options model.ApplyOptions) (journal.Outcome, error)
	Plan(ctx context.Context, options model.PlanOptions, report func(model.Event)) (model.SavedPlan, error)
	Workspace() (string, error)
	State(ctx context.Context) (*model.State, error)
}

// Cluster is the live cluster.
type Cluster interface {
	BackupCluster
	health.Cluster
	Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error)
	Identity() string
	Snapshot(ctx context.Context) (model.Snapshot, error)
	Permissions(ctx context.Context) (model.Permissions, error)
	NodeTasks(ctx context.Context, node string, since time.Time) ([]model.Task, error)
}

// Supervisor holds what the steps work with.
type Supervisor struct {
	Claim     *journal.Claim
	Terraform Terraform
	Cluster   func() (Cluster, error)
	// Root evaluates the files afresh.
	Root     func() (*config.Root, error)
	Redactor *redact.Redactor
	// Check runs a command of the user's, with these variables added to its environment.
	Check func(ctx context.Context, command string, env []string) error

	log *journal.LogWriter
}

// Run runs the steps until one does not end well or the user cancels, and records the outcome.
func (s *Supervisor) Run(steps []Step) {
	s.log = journal.NewLogWriter(s.Claim)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go s.obeyRequests(ctx, cancel)
	outcome := journal.Outcome{Result: journal.Applied}
	for i, step := range steps {
		if outcome.Result != journal.Applied {
			break
		}
		if s.askedToStop() {
			outcome.Result = journal.Cancelled
			break
		}
		title := fmt.Sprintf("Step %d of %d (%s)", i+1, len(steps), step.Kind())
		s.Emit(model.Event{Kind: model.EventStep, ID: fmt.Sprint(i + 1), Action: string(journal.Running), Message: title + " begins"})
		outcome = step.Run(ctx, s)
		s.Emit(model.Event{Kind: model.EventStep, ID: fmt.Sprint(i + 1), Action: string(outcome.Result), Message: title + " has ended"})
	}
	s.log.Flush()
	outcome.Ended = time.Now()
	if err := s.Claim.Finish(outcome); err != nil {
		s.Emit(model.Event{Kind: model.EventLog, Message: fmt.Sprintf("The result (%s) could not be recorded: %v", outcome.Result, err)})
	}
}

func (s *Supervisor) askedToStop() bool {
	return s.Claim.Asked(journal.Cancel) || s.Claim.Asked(journal.ForceStop)
}

func (s *Supervisor) obeyRequests(ctx context.Context, cancel func()) {
	defer cancel()
	for tick := time.Tick(requestsEvery); !s.askedToStop(); {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Emit journals an event, free of secrets and control sequences. It is safe for concurrent use.
func (s *Supervisor) Emit(event model.Event) {
	_ = json.NewEncoder(s.log).Encode(journal.Stamp(event, s.Redactor))
}

// Refuse journals why the plan no longer stands, and returns the step's outcome.
func (s *Supervisor) Refuse(err error) journal.Outcome {
	s.Emit(model.Event{Kind: model.EventRefused, Message: err.Error()})
	return journal.Outcome{Result: journal.Refused}
}

// Fail journals why a step cannot go on, and returns its outcome.
func (s *Supervisor) Fail(err error) journal.Outcome {
	s.Emit(model.Event{Kind: model.EventDiagnostic, Message: "Error: " + err.Error(), Diagnostic: &model.Diagnostic{Summary: err.Error()}})
	return journal.Outcome{Result: journal.Failed}
}
