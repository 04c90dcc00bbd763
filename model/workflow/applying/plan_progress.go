package applying

import (
	"slices"

	"pvefleet/model"
)

// Stage is the current phase of a plan, as shown to the user.
type Stage string

// The stages, in order.
const (
	Queued       Stage = "Waiting for an earlier Terraform command"
	Initializing Stage = "Initializing"
	Planning     Stage = "Planning"
	Reviewing    Stage = "Reviewing"
)

// PlanProgress is the status of a running plan.
type PlanProgress struct {
	Stage     Stage
	Refreshed int
	// Waiting lists the addresses being refreshed, longest wait first. A dead agent keeps its guest here.
	Waiting []string
	// Message is Terraform's latest line that is not about a resource.
	Message string
	// DebugLog is the message with the debug log's path, if that log is enabled.
	DebugLog string
}

var stages = map[model.EventKind]Stage{model.EventWaiting: Queued, model.EventInitializing: Initializing, model.EventPlanning: Planning}

type planTracker struct {
	PlanProgress
	report   func(PlanProgress)
	warnings []model.Diagnostic
}

func (t *planTracker) take(event model.Event) {
	switch event.Kind {
	case model.EventWaiting, model.EventInitializing, model.EventPlanning:
		t.warnings = nil
		t.enter(stages[event.Kind])
		return
	case model.EventRefreshing, model.EventStarted:
		t.Waiting = append(t.Waiting, event.Address)
	case model.EventRefreshed, model.EventCompleted, model.EventErrored:
		t.Refreshed++
		t.Waiting = slices.DeleteFunc(t.Waiting, func(address string) bool { return address == event.Address })
	case model.EventDiagnostic:
		if d := event.Diagnostic; d != nil && d.Warning {
			t.warnings = append(t.warnings, *d)
		}
		return
	case model.EventDebugLog:
		t.DebugLog = event.Message
	default:
		t.Message = event.Message
	}
	t.publish()
}

func (t *planTracker) enter(stage Stage) {
	t.PlanProgress = PlanProgress{Stage: stage, DebugLog: t.DebugLog}
	t.publish()
}

func (t *planTracker) publish() {
	if t.report != nil {
		progress := t.PlanProgress
		progress.Waiting = slices.Clone(progress.Waiting)
		t.report(progress)
	}
}
