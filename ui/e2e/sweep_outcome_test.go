package e2e

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// outcome is what an apply did to one guest, as the simulator saw it.
type outcome struct {
	// Calls are the power calls, in order.
	Calls               []string
	WasRunning, Running bool
	// Lost names the slots whose disk was detached or deleted from a guest that is kept.
	Lost   []string
	Failed bool
}

func (o outcome) destroyed() bool { return slices.Contains(o.Calls, "destroy") }

// wentDownBy is the call that first took a running guest down.
func (o outcome) wentDownBy() string {
	at := slices.IndexFunc(o.Calls, func(call string) bool { return slices.Contains([]string{"shutdown", "stop", "reboot", "reset"}, call) })
	if at < 0 || !o.WasRunning {
		return ""
	}
	return o.Calls[at]
}

func (o outcome) powerWasCut() bool { return o.wentDownBy() == "stop" || o.wentDownBy() == "reset" }

func (o outcome) String() string {
	parts := slices.Clone(o.Calls)
	for _, slot := range o.Lost {
		parts = append(parts, "loses "+slot)
	}
	if o.Failed {
		parts = append(parts, "fails")
	}
	return cmp.Or(strings.Join(parts, ", "), "-")
}

func namesSlot(change review.Change, slot string) bool {
	return slices.ContainsFunc(change.Loses, func(loss string) bool { return slices.Contains(strings.Fields(loss), slot) })
}

// missedBy lists the downtime and data loss that the review did not predict. "Unknown" warns of downtime, but never of a loss.
func (o outcome) missedBy(change review.Change) (missed []string) {
	if change.Impact.Deletes() {
		return nil
	}
	foreseen := change.Impact == impact.Unknown
	switch {
	case o.destroyed():
		return []string{"that the guest is destroyed"}
	case o.wentDownBy() == "" || foreseen:
	case !change.Impact.Interrupts():
		missed = append(missed, "the "+o.wentDownBy())
	case o.powerWasCut() && !change.HardStop:
		missed = append(missed, "that the power is cut")
	case !o.Running && change.Impact != impact.Stop && !change.Blocked():
		missed = append(missed, "that the guest stays off")
	}
	for _, slot := range o.Lost {
		if !namesSlot(change, slot) {
			missed = append(missed, "the loss of "+slot)
		}
	}
	return missed
}

// overWarnings lists the predicted downtime and data loss that did not happen in a successful apply.
func (o outcome) overWarnings(change review.Change) (excess []string) {
	if o.Failed {
		return nil
	}
	note := func(foretold, happened bool, what string) {
		if foretold && !happened {
			excess = append(excess, what)
		}
	}
	note(change.Impact.Deletes(), o.destroyed(), string(change.Impact))
	note(change.Impact.Interrupts(), o.wentDownBy() != "" && change.Impact != impact.Unknown, string(change.Impact))
	note(change.HardStop && o.wentDownBy() != "", o.powerWasCut(), "hard stop")
	note(len(change.Loses) > 0 && !change.Impact.Deletes(), len(o.Lost) > 0, "loss")
	note(change.Blocked(), false, "failure")
	return excess
}

func verdictOf(change review.Change) string {
	verdict := cmp.Or(string(change.Impact), "nothing")
	if change.HardStop {
		verdict += " (hard)"
	}
	if len(change.Loses) > 0 && !change.Impact.Deletes() {
		verdict += " with loss"
	}
	if change.Blocked() {
		verdict += ", blocked"
	}
	return verdict
}

func changeAt(changes []review.Change, address string) review.Change {
	if at := slices.IndexFunc(changes, func(change review.Change) bool { return change.Address == address }); at >= 0 {
		return changes[at]
	}
	return review.Change{}
}

func TestAnOutcomeIsJudgedByWhatTheUserWasTold(t *testing.T) {
	ran := func(calls ...string) outcome {
		return outcome{Calls: calls, WasRunning: true, Running: len(calls) == 0 || calls[len(calls)-1] == "start"}
	}
	detached := outcome{Lost: []string{"scsi1"}}
	for _, test := range []struct {
		outcome        outcome
		change         review.Change
		missed, excess string
	}{
		{ran("shutdown", "start"), review.Change{Impact: impact.Update}, "the shutdown", ""},
		{ran("stop", "start"), review.Change{Impact: impact.Restart}, "that the power is cut", ""},
		{ran("shutdown"), review.Change{Impact: impact.Restart}, "that the guest stays off", ""},
		{ran("stop", "destroy"), review.Change{Impact: impact.Unknown}, "that the guest is destroyed", "unknown"},
		{detached, review.Change{Impact: impact.Update, Loses: []string{"scsi10 (8G)"}}, "the loss of scsi1", ""},
		{detached, review.Change{Impact: impact.Update, Loses: []string{"scsi1 (8G)"}}, "", ""},
		{ran("shutdown", "start"), review.Change{Impact: impact.Restart, HardStop: true}, "", "hard stop"},
		{ran(), review.Change{Impact: impact.Restart}, "", "restart"},
	} {
		missed, excess := strings.Join(test.outcome.missedBy(test.change), ","), strings.Join(test.outcome.overWarnings(test.change), ",")
		if missed != test.missed || excess != test.excess {
			t.Errorf("%s after %s: missed %q, over-warned of %q", test.outcome, verdictOf(test.change), missed, excess)
		}
	}
}
