package applying

import (
	"encoding/json"
	"slices"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/workflow/supervising"
)

// stoppedRoll is the root's last roll, if it did not finish. Owed and Awaited list only what is still pending.
type stoppedRoll struct {
	journal.Roll
	apply journal.Apply
	names map[string]string
}

// lastStoppedRoll returns nil once another apply has followed the roll, unless it only repaired the guests that the roll was waiting for.
func (p *Planned) lastStoppedRoll() *stoppedRoll {
	applies, _ := History{Dir: p.sources.Dir}.List()
	applies = slices.DeleteFunc(applies, func(apply journal.Apply) bool {
		return apply.Workspace != p.Workspace || apply.Steps != "" && !apply.Has(journal.RollStep) && !apply.Has(supervising.Apply{}.Kind())
	})
	at := slices.IndexFunc(applies, func(apply journal.Apply) bool { return apply.Has(journal.RollStep) })
	if at < 0 || applies[at].Outcome().Result == journal.Applied {
		return nil
	}
	reviewed, err := applies[at].Reviewed()
	var agreed review.Review
	if err != nil || reviewed.Roll == nil || json.Unmarshal(reviewed.Review, &agreed) != nil {
		return nil
	}
	roll := &stoppedRoll{Roll: *reviewed.Roll, apply: applies[at], names: map[string]string{}}
	for _, change := range agreed.Changes {
		roll.names[change.Address] = change.Name
	}
	for i, apply := range slices.Backward(applies[:at+1]) {
		events, _, _ := apply.Events(0)
		for _, event := range events {
			if i < at && event.Kind == model.EventStarted && event.Action != opRead && !slices.Contains(roll.Awaited, event.Address) {
				return nil
			}
			roll.take(event, p.sources.Redactor.Text)
		}
	}
	return roll
}

// take needs mask because the addresses in Terraform's events are redacted.
func (r *stoppedRoll) take(event model.Event, mask func(string) string) {
	isIt := func(address string) bool { return address == event.Address || mask(address) == event.Address }
	switch {
	case event.Kind == model.EventCompleted && event.Action == opCreate:
		r.Owed = slices.DeleteFunc(r.Owed, isIt)
	case event.Health != nil:
		r.names[event.Address] = event.Health.Name
		if r.Awaited = slices.DeleteFunc(r.Awaited, isIt); event.Health.State != model.HealthUp {
			r.Awaited = append(r.Awaited, event.Address)
		}
	}
}

// resume makes the plan continue a stopped roll, if that was requested and the options
// match. Any other plan gets a warning about the stopped roll.
func (p *Planned) resume() []model.Finding {
	roll, options := p.lastStoppedRoll(), &p.Options
	if roll == nil || options.Destroy || options.RefreshOnly {
		return nil
	}
	repeats := sameSet(options.Replace, roll.Replace) || sameSet(options.Replace, roll.Owed)
	repairs := !slices.ContainsFunc(options.Replace, func(address string) bool { return !slices.Contains(roll.Awaited, address) })
	title := "roll of " + model.LocalTime(roll.apply.Started)
	if !options.Resume || !repeats && !repairs || len(options.Targets) > 0 && !sameSet(options.Targets, roll.Targets) {
		if roll.left() == "" {
			return nil
		}
		return []model.Finding{{
			Code: "roll-stopped", Severity: model.Warning,
			Message: "This plan does not resume the " + title + ", which has stopped" + roll.left(),
			Fix:     "To resume it, run `pvefleet apply --rolling`, or press R on it in the Activity tab.",
		}}
	}
	if repeats {
		options.Replace = nil
	}
	options.Replace, options.Targets = lists.SortedSet(slices.Concat(options.Replace, roll.Owed)), roll.Targets
	p.resumed = &roll.Roll
	return []model.Finding{{
		Code: "roll-resumed", Severity: model.Note,
		Message: "This resumes the " + title + " and skips what is already done" + roll.left(),
		Fix:     "To begin a new roll instead, use --start-over.",
	}}
}

func (r *stoppedRoll) left() (text string) {
	names := func(addresses []string) string {
		changes := make([]review.Change, len(addresses))
		for i, address := range addresses {
			if changes[i].Name = r.names[address]; changes[i].Name == "" {
				changes[i].Name = address
			}
		}
		return review.Names(changes)
	}
	if len(r.Awaited) > 0 {
		text += ". Not seen to come back: " + names(r.Awaited)
	}
	if len(r.Owed) > 0 {
		text += ". Still to be replaced: " + names(r.Owed)
	}
	return text
}

func sameSet(a, b []string) bool { return slices.Equal(lists.SortedSet(a), lists.SortedSet(b)) }
