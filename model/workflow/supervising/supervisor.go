// Package supervising implements the detached process that changes the cluster and the state.
// It runs a list of steps in order and reports only through the journal.
package supervising

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/health"
)

// requestsEvery is how often the supervisor checks for a cancel request.
const requestsEvery = 50 * time.Millisecond

// Step is one unit of work. It is sent to the supervisor through a pipe, so its type
// must be registered with encoding/gob and its fields exported.
type Step interface {
	// Kind is one word, which is stored in the journal.
	Kind() string
	// Run stops early when ctx ends, if that is safe. The next step runs only if the result is Applied.
	Run(ctx context.Context, s *Supervisor) journal.Outcome
}

// Kinds formats a list of steps for journal.Record.Steps.
func Kinds(steps []Step) string {
	return strings.Join(lists.Map(steps, Step.Kind), " ")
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

// Supervisor runs the steps and provides their dependencies.
type Supervisor struct {
	Claim     *journal.Claim
	Terraform Terraform
	Cluster   func() (Cluster, error)
	// Root loads and evaluates the files again.
	Root     func() (*config.Root, error)
	Redactor *redact.Redactor
	// Check runs a command of the user's, with these variables added to its environment.
	Check func(ctx context.Context, command string, env []string) error

	log *journal.LogWriter
}

// Run runs the steps until one fails or the user cancels, and records the outcome.
func (s *Supervisor) Run(steps []Step) {
	s.log = journal.NewLogWriter(s.Claim)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go s.cancelOnRequest(ctx, cancel)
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
		s.Log(fmt.Sprintf("The result (%s) could not be recorded: %v", outcome.Result, err))
	}
}

func (s *Supervisor) askedToStop() bool {
	return s.Claim.Asked(journal.Cancel) || s.Claim.Asked(journal.ForceStop)
}

func (s *Supervisor) cancelOnRequest(ctx context.Context, cancel func()) {
	defer cancel()
	for tick := time.Tick(requestsEvery); !s.askedToStop(); {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Emit writes an event to the journal, with secrets and control sequences removed. It is safe for concurrent use.
func (s *Supervisor) Emit(event model.Event) {
	_ = json.NewEncoder(s.log).Encode(journal.Stamp(event, s.Redactor))
}

// Log writes a line to the apply's log.
func (s *Supervisor) Log(message string) { s.Emit(model.Event{Kind: model.EventLog, Message: message}) }

// Refuse records why the plan is no longer valid, and returns the step's outcome.
func (s *Supervisor) Refuse(err error) journal.Outcome {
	s.Emit(model.Event{Kind: model.EventRefused, Message: err.Error()})
	return journal.Outcome{Result: journal.Refused}
}

// Fail records why a step failed, and returns its outcome. A Terraform error is recorded as its diagnostics.
func (s *Supervisor) Fail(err error) journal.Outcome {
	diagnostics := []model.Diagnostic{{Summary: err.Error()}}
	if failure, ok := errors.AsType[*model.TerraformError](err); ok && len(failure.Diagnostics) > 0 {
		diagnostics = failure.Diagnostics
	}
	for _, d := range diagnostics {
		s.Emit(model.Event{Kind: model.EventDiagnostic, Message: "Error: " + d.Summary, Diagnostic: &d})
	}
	return journal.Outcome{Result: journal.Failed}
}
