package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
)

// Capitalize starts a text with a capital letter.
func Capitalize(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// ActionGuest describes one guest of an action that is not yet agreed to.
func ActionGuest(subject operating.Subject) string {
	live := subject.Live
	if subject.Skip != "" {
		return "left out: " + subject.Skip
	}
	status := live.Status
	if live.Running() && live.Uptime > 0 {
		status += " for " + model.ShortDuration(live.Uptime)
	}
	return fmt.Sprintf("%s %d on %s, %s", live.Kind.Noun(), live.VMID, live.Node, status)
}

// ActionEffect says what an action does to its guests, where its name does not.
func ActionEffect(offer *operating.Offer, now time.Time) string {
	subject := offer.Subjects[0]
	switch offer.Operation {
	case journal.Shutdown, journal.Reboot:
		return "Each guest gets " + model.ShortDuration(offer.Timeout) + " to shut down cleanly."
	case journal.Stop:
		return "This cuts the power. Whatever a guest has not written to disk is lost."
	case journal.Snapshot:
		return "A snapshot is not a backup: it is on the same storage, and is lost when the guest is replaced."
	case journal.DeleteSnapshot:
		return "It was taken " + SnapshotTaken(subject.Snapshot, now) + ". The guest's current data is not changed."
	case journal.Rollback:
		power := "It stays off."
		switch running := subject.Live.Status != "stopped"; {
		case running && subject.Runs:
			power = "Its power is cut, and it is started again."
		case running:
			power = "Its power is cut, and it stays off."
		case subject.Runs:
			power = "It is started afterwards."
		}
		return "Everything that " + subject.Name + " has written since " + SnapshotTaken(subject.Snapshot, now) + " is lost. " + power
	}
	return ""
}

// SnapshotTaken gives a snapshot's time and age.
func SnapshotTaken(snapshot model.GuestSnapshot, now time.Time) string {
	return timeAndAge(snapshot.Taken, now)
}

// SnapshotMarks lists what is special about a snapshot.
func SnapshotMarks(snapshot model.GuestSnapshot) string {
	var marks []string
	for mark, holds := range map[string]bool{"current": snapshot.Current, "incomplete": snapshot.Incomplete, "with RAM": snapshot.Memory} {
		if holds {
			marks = append(marks, mark)
		}
	}
	slices.Sort(marks)
	return strings.Join(marks, ", ")
}

// ActionTrail tells how far an action has come with a guest: "rolled back → started → 10.0.0.11".
func ActionTrail(target journal.Target) string {
	steps := slices.Clone(target.Trail)
	switch {
	case target.State == journal.TargetSkipped:
		return "left out: " + target.Detail
	case target.State == journal.TargetQueued:
		return "waiting for its turn"
	case target.Detail != "":
		steps = append(steps, target.Detail)
	}
	return strings.Join(steps, " → ")
}

// ActionResult returns "done" instead of "applied" for an action that succeeded.
func ActionResult(result journal.Result) string {
	if result == journal.Applied {
		return "done"
	}
	return string(result)
}
