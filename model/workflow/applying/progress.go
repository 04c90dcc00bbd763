package applying

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// Progress is an apply as it stands at one moment.
type Progress struct {
	Apply journal.Apply
	journal.Outcome
	Review *review.Review
	// Steps are in the review's order.
	Steps []Step
	// Backups are those that come before Terraform.
	Backups []model.GuestBackup
	// Roll is nil unless the plan is applied in batches. Batch is where it stands, and PauseAsked is set from the request on.
	Roll       *journal.Roll
	Batch      model.Batch
	PauseAsked bool
	// Restore is set for a restore. Steps are then its own, and Review is that of its last plan.
	Restore *journal.Restore
	// Phase is the kind of the supervisor's latest step.
	Phase string
	// Cancelling is set once Terraform has been interrupted, or the backups are being stopped.
	Cancelling bool
	// DebugLog says where the debug log is written, if one is.
	DebugLog    string
	Diagnostics []model.Diagnostic
	// Surprises has the worst for each guest, in the order that they came.
	Surprises []model.Surprise
	// Unwatched says why a surprise could go unnoticed.
	Unwatched []string
	// StateHeld is set while no disk takes the state, and the apply keeps it in memory. See journal.Apply.TakeState.
	StateHeld bool
	// Findings hold Terraform's errors and warnings with their diagnoses, and what
	// a failure has left behind. They are filled in when the apply has ended.
	Findings []model.Finding
	// Settled is set on the last progress: the apply has ended, and no address is awaited.
	Settled bool

	// changing is set once a step has begun that may change a guest or the state.
	changing bool
	// refusal says why the supervisor refused the plan.
	refusal string
}

// In returns the steps that are in one of these states.
func (p Progress) In(states ...StepState) (steps []Step) {
	for _, step := range p.Steps {
		if slices.Contains(states, step.State) {
			steps = append(steps, step)
		}
	}
	return steps
}

// Count returns how many steps are in a state.
func (p Progress) Count(state StepState) (count int) {
	for i := range p.Steps {
		if p.Steps[i].State == state {
			count++
		}
	}
	return count
}

// Tally counts the steps by state: "3 done · 1 failed · 2 never started".
func (p Progress) Tally() string {
	var parts []string
	if p.OnlyBackups() {
		parts = append(parts, fmt.Sprintf("%d of %d backed up", len(p.Made()), len(p.Backups)))
	}
	for _, state := range []StepState{Done, Failed, Unfinished, Running, Pending} {
		if count := p.Count(state); count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	return cmp.Or(strings.Join(parts, " · "), "no resource to change")
}

// HalfReplaced returns the guests that are destroyed, or being so, and whose successor has not begun.
func (p Progress) HalfReplaced() []Step {
	return slices.DeleteFunc(p.In(Running), func(step Step) bool {
		return !step.Guest || step.operation != opDelete || !slices.Contains(step.remaining(), opCreate)
	})
}

// Err returns the result as a command's error, or nil for an apply that went well.
func (p Progress) Err() error {
	if err := p.rollErr(); err != nil {
		return err
	}
	switch {
	case p.Result == journal.Running || p.Result == journal.Applied && p.OnlyBackups():
	case p.Restore != nil && !p.Unsaved:
		return p.restoreErr()
	case p.refusal != "":
		return model.Errorf(errors.Join(ErrStale, model.ErrRefused), "%s", p.refusal)
	case p.OnlyBackups():
		return p.backupErr()
	case p.Unsaved:
		return errors.New("the state was not saved: recover it as said above before anything else is applied")
	case (p.Surprised || len(p.Surprises) > 0) && p.Complete:
		return errors.New("the apply did harm that its review did not show, and had ended before it could be stopped")
	case p.Surprised || len(p.Surprises) > 0:
		return errors.New("the apply was stopped at harm that its review did not show: plan again, and expect the same of similar changes")
	}
	switch p.Result {
	case journal.Applied:
		return nil
	case journal.Refused:
		return stale("the state has changed")
	case journal.Cancelled:
		return errors.New("the apply was cancelled: plan again to see what is left to do")
	case journal.Running:
		return errors.New("the apply is still running: follow it with `pvefleet attach`")
	}
	return errors.New("the apply failed: fix what is reported above, then plan again to see what is left to do")
}

// HeldLock returns the state lock that made the apply fail, or nil.
func (p Progress) HeldLock() *model.StateLock {
	return HeldLock(&model.TerraformError{Diagnostics: p.Diagnostics})
}

// tracker folds the journal of an apply into its progress.
type tracker struct {
	Progress
	// byAddress holds several steps for one address when a deposed object is destroyed too.
	byAddress map[string][]int
	offset    int64
}

func newTracker(apply journal.Apply) (*tracker, error) {
	reviewed, err := apply.Reviewed()
	t := &tracker{Progress: Progress{Apply: apply, Outcome: journal.Outcome{Result: journal.Running}, Review: &review.Review{}}, byAddress: map[string][]int{}}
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
		if d := event.Diagnostic; d != nil && (!t.Cancelling || !isEchoOfInterrupt(*d)) {
			t.Diagnostics = append(t.Diagnostics, *d)
			t.takeError(*d)
		}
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

func isEchoOfInterrupt(d model.Diagnostic) bool {
	return d.Summary == "execution halted" || d.Summary == "context canceled"
}

func (t *tracker) stepFor(event model.Event) *Step {
	indexes := t.byAddress[event.Address]
	if len(indexes) == 0 || event.Action == "read" {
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

// snapshot returns a copy that later events leave alone.
func (t *tracker) snapshot() Progress {
	progress := t.Progress
	progress.Steps, progress.Diagnostics = slices.Clone(t.Steps), slices.Clip(t.Diagnostics)
	progress.Backups = slices.Clone(t.Backups)
	return progress
}
