package applying

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// tracker builds an apply's Progress from its journal.
type tracker struct {
	Progress
	// byAddress has several steps for one address when a deposed object is destroyed too.
	byAddress map[string][]int
	offset    int64
}

func newTracker(apply journal.Apply) (*tracker, error) {
	reviewed, err := apply.Reviewed()
	t := &tracker{
		Progress:  Progress{Apply: apply, Outcome: journal.Outcome{Result: journal.Running}, Review: &review.Review{}},
		byAddress: map[string][]int{},
	}
	if err == nil {
		err = json.Unmarshal(reviewed.Review, t.Review)
	}
	if err != nil {
		return nil, fmt.Errorf("reading apply %s: %w", apply.ID, err)
	}
	t.Backups, t.Roll = reviewed.Backups, reviewed.Roll
	for i, change := range t.Review.Changes {
		t.Steps = append(t.Steps, Step{Change: change, State: Pending, target: reviewed.Guests[change.Address]})
		t.byAddress[change.Address] = append(t.byAddress[change.Address], i)
	}
	return t, nil
}

// advance reads what is new in the journal, and reports whether there was anything.
func (t *tracker) advance() (bool, error) {
	if t.Result != journal.Running {
		return false, nil
	}
	// The outcome is read first, so that no event can come after it.
	outcome := t.Apply.Outcome()
	events, offset, err := t.Apply.Events(t.offset)
	t.offset = offset
	if len(events) > 0 || t.Restore == nil || outcome.Result != journal.Running {
		err = cmp.Or(err, t.readRestore())
	}
	for _, event := range events {
		t.take(event)
		t.takeRestoreEvent(event)
	}
	wasHeld, wasAsked := t.StateHeld, t.PauseAsked
	t.PauseAsked = outcome.Result == journal.Running && t.Rolling() && t.Apply.Asked(journal.Pause)
	t.StateHeld = outcome.Result == journal.Running && t.Apply.OffersState()
	if outcome.Result != journal.Running {
		t.end(outcome)
		return true, err
	}
	return len(events) > 0 || t.StateHeld != wasHeld || t.PauseAsked != wasAsked, err
}

func (t *tracker) take(event model.Event) {
	switch event.Kind {
	case model.EventCancelling:
		t.Cancelling = true
	case model.EventUnwatched:
		t.Unwatched = append(slices.Clip(t.Unwatched), event.Message)
	case model.EventSurprise:
		t.takeSurprise(event.Surprise)
	case model.EventStep:
		t.takePhase(event)
	case model.EventBackup:
		t.takeBackup(event.Backup)
	case model.EventRefused:
		t.refusal = event.Message
	case model.EventBatch, model.EventHealth, model.EventRolled:
		t.takeRoll(event)
	case model.EventDebugLog:
		t.DebugLog = event.Message
	case model.EventDiagnostic:
		if d := event.Diagnostic; d != nil && (!t.Cancelling || !isInterruptError(*d)) {
			t.Diagnostics = append(t.Diagnostics, *d)
			t.takeError(*d)
		}
	case model.EventFailing:
		t.takeEarlyError(event.Diagnostic)
	case model.EventStarted, model.EventCompleted, model.EventErrored:
		t.changing = true
		if step := t.stepFor(event); step != nil {
			step.take(event)
		}
	}
}

func (t *tracker) takeSurprise(surprise *model.Surprise) {
	if surprise == nil {
		return
	}
	t.Surprises = slices.Clone(t.Surprises)
	if at := slices.IndexFunc(t.Surprises, func(s model.Surprise) bool { return s.VMID == surprise.VMID }); at >= 0 {
		t.Surprises[at] = *surprise
	} else {
		t.Surprises = append(t.Surprises, *surprise)
	}
}

func isInterruptError(d model.Diagnostic) bool {
	// The last comes from a Terraform that was still starting up.
	return d.Summary == "execution halted" || d.Summary == "context canceled" || d.Summary == "signal: interrupt"
}

func (t *tracker) stepFor(event model.Event) *Step {
	indexes := t.byAddress[event.Address]
	if len(indexes) == 0 || event.Action == opRead {
		return nil
	}
	at := slices.IndexFunc(indexes, func(i int) bool { return slices.Contains(t.Steps[i].remaining(), event.Action) })
	return &t.Steps[indexes[max(at, 0)]]
}

func (s *Step) take(event model.Event) {
	s.Started, s.operation = cmp.Or(s.Started, event.At), event.Action
	switch event.Kind {
	case model.EventStarted:
		s.State, s.Ended = Running, time.Time{}
	case model.EventErrored:
		s.State, s.Ended = Failed, event.At
	default:
		s.completed = append(slices.Clip(s.completed), event.Action)
		if vmid, err := strconv.Atoi(event.ID); err == nil && event.Action == opCreate {
			s.target.VMID = vmid
		}
		if len(s.remaining()) == 0 && s.Health.State != model.HealthDue {
			s.State, s.Ended = Done, event.At
		}
	}
}

func (t *tracker) end(outcome journal.Outcome) {
	t.Outcome = outcome
	for i := range t.Backups {
		if t.Backups[i].Underway() {
			t.Backups[i].State, t.Backups[i].Ended = model.BackupUnfollowed, outcome.Ended
		}
	}
	failedAt := map[string]bool{}
	for _, d := range t.Diagnostics {
		failedAt[d.Address] = failedAt[d.Address] || !d.Warning
	}
	for i := range t.Steps {
		step := &t.Steps[i]
		// The findings have the whole error from now on.
		if step.failureFromLog {
			step.Failure = ""
		}
		switch {
		case (outcome.Result == journal.Applied || outcome.Complete) && step.State != Done && !t.Rolling() && t.Restore == nil:
			step.State, step.Ended = Done, outcome.Ended
		case step.State == Running && failedAt[step.Address] && !slices.Contains(step.completed, step.operation):
			step.State, step.Ended = Failed, outcome.Ended
		case step.State == Running:
			step.State, step.Ended = Unfinished, outcome.Ended
		}
	}
}

// snapshot returns a copy that later events do not change.
func (t *tracker) snapshot() Progress {
	progress := t.Progress
	progress.Steps, progress.Diagnostics = slices.Clone(t.Steps), slices.Clip(t.Diagnostics)
	progress.Backups = slices.Clone(t.Backups)
	return progress
}
