package applying

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/rolling"
)

const resumeAdvice = "`pvefleet apply --rolling` resumes it"

// DescribeBatch describes a roll's position: "batch 2 of 3".
func DescribeBatch(at model.Batch) string {
	switch {
	case at.Paused && at.Number < at.Of:
		return fmt.Sprintf("paused before batch %d of %d", at.Number+1, at.Of)
	case at.Paused:
		return "paused before the last plan"
	case at.Stage == string(rolling.Guests):
		return fmt.Sprintf("batch %d of %d", at.Number, at.Of)
	}
	return map[string]string{
		stageEarlier: "waiting for the last batch", string(rolling.Moves): "recording moves",
		string(rolling.Quiet): "changes with no downtime", string(rolling.Rest): "last plan",
	}[at.Stage]
}

// Rolling reports whether the apply is a roll.
func (p Progress) Rolling() bool { return p.Roll != nil }

// Stopped reports whether it is a roll that ended early and can be resumed.
func (p Progress) Stopped() bool {
	return p.Rolling() && p.Result != journal.Running && p.Result != journal.Applied
}

// rollErr returns nil where the general apply error is good enough.
func (p Progress) rollErr() error {
	switch {
	case !p.Stopped() || p.Unsaved || p.Surprised || len(p.Surprises) > 0 || p.Result == journal.Refused || p.OnlyBackups():
		return nil
	case p.Result == journal.Cancelled:
		return errors.New("the roll was cancelled: " + resumeAdvice)
	}
	return errors.New("the roll has stopped: fix what is reported above, then " + resumeAdvice)
}

func (t *tracker) takeRoll(event model.Event) {
	switch {
	case event.Batch != nil:
		t.Batch = *event.Batch
	case event.Health != nil:
		t.stepOfHealth(event).takeHealth(*event.Health, event.At)
	case event.Kind == model.EventRolled:
		for _, i := range t.byAddress[event.Address] {
			if step := &t.Steps[i]; step.State != Done && step.Health.State == "" {
				step.State, step.Ended = Done, event.At
			}
		}
	}
}

// stepOfHealth returns the step for a health event. It adds one for a guest that went down because of another resource.
func (t *tracker) stepOfHealth(event model.Event) *Step {
	at := slices.IndexFunc(t.Steps, func(step Step) bool {
		return step.Address == event.Address && step.Health.Bystander == event.Health.Bystander &&
			(step.Health.Bystander || !slices.Equal(step.Actions, []string{opDelete}))
	})
	if at < 0 {
		at = len(t.Steps)
		t.Steps = append(t.Steps, Step{Change: review.Change{Address: event.Address, Name: event.Health.Name, Guest: true}, State: Pending})
	}
	return &t.Steps[at]
}

func (s *Step) takeHealth(health model.Health, at time.Time) {
	s.Health = health
	switch health.State {
	case model.HealthDue:
		return
	case model.HealthWaiting:
		s.State, s.Ended = Running, time.Time{}
	case model.HealthUp:
		s.State, s.Ended = Done, at
	case model.HealthDown:
		s.State, s.Ended = Failed, at
	}
	s.Started = cmp.Or(s.Started, at)
}

// inHealthCheck reports whether Terraform is done with a guest and the roll's health check now sets its status.
func (s *Step) inHealthCheck() bool {
	if s.Health.State == model.HealthDue {
		return s.State != Pending && len(s.remaining()) == 0
	}
	return s.Health.State != ""
}

// healthTrail is the trail of a step that Terraform is done with, and whose guest the roll waits for.
func (s *Step) healthTrail() string {
	var parts []string
	for _, operation := range s.completed {
		parts = append(parts, s.labelsFor(operation).done)
	}
	if slices.Contains(s.completed, opCreate) {
		parts = append(parts, "started")
	}
	switch s.State {
	case Failed:
		parts = append(parts, "did not come back")
	case Unfinished:
		parts = append(parts, "not seen to come back")
	default:
		parts = append(parts, cmp.Or(s.Health.Detail, "waiting"))
	}
	return strings.Join(parts, " → ")
}

// rollFindings names the guests that did not come back, and the reviewed changes that were not made.
func rollFindings(progress Progress) (findings []model.Finding) {
	if !progress.Rolling() || progress.OnlyBackups() {
		return nil
	}
	var untouched []review.Change
	for _, step := range progress.Steps {
		if step.Health.State == model.HealthDown {
			findings = append(findings, model.Finding{
				Code: codeNotBack, Severity: model.Blocker, Address: step.Address,
				Message: step.Name + " did not come back: " + step.Health.Detail,
				Fix:     "The roll waits for it again before it takes another guest down. --wait allows more time.",
			})
		}
		if step.State == Pending && !step.Health.Bystander {
			untouched = append(untouched, step.Change)
		}
	}
	switch {
	case untouched == nil || progress.Result == journal.Running:
	case progress.Result == journal.Applied:
		findings = append(findings, model.Finding{
			Code: "roll-never-happened", Severity: model.Warning,
			Message: "Reviewed but not applied, because the roll's plans no longer included it: " + review.Names(untouched),
			Fix:     "A value that was unknown in the review turned out to be unchanged, or something else made the change.",
		})
	default:
		findings = append(findings, model.Finding{
			Code: "roll-remaining", Severity: model.Note, Message: "Not touched: " + review.Names(untouched),
			Fix: resumeAdvice + ", and so does R in the console.",
		})
	}
	return findings
}

const codeNotBack = "not-back"
