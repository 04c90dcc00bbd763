package apply

import (
	"encoding/json"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

// beginRoll journals a roll that recreates three guests: web-01 is back, and web-02 is awaited.
func beginRoll(t *testing.T, s *session.Session) (*journal.Claim, func(second int, e model.Event)) {
	t.Helper()
	reviewed := journal.Reviewed{Guests: map[string]journal.Guest{}}
	var changes []review.Change
	for _, name := range []string{"web-01", "web-02", "web-03"} {
		changes = append(changes, review.Change{Address: name, Name: name, Guest: true, Impact: impact.Recreate,
			Actions: []string{"delete", "create"}})
		reviewed.Guests[name] = journal.Guest{Kind: model.KindVM, Cloned: true, Started: true, Agent: true}
	}
	reviewed.Review, _ = json.Marshal(review.Review{Changes: changes})
	folder, err := journal.FolderFor(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	claim, err := folder.Begin(journal.Record{Started: started, User: "ops@desk", Commit: "3f2a9c1", Workspace: "default"}, reviewed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(claim.Close)
	log := func(second int, e model.Event) {
		e.At = started.Add(time.Duration(second) * time.Second)
		_ = json.NewEncoder(claim.Log).Encode(e)
	}
	for i, name := range []string{"web-01", "web-02"} {
		log(20*i, model.Event{Kind: model.EventBatch, Batch: &model.Batch{Stage: "guests", Number: i + 1, Of: 3}})
		log(20*i, healthOf(name, model.Health{State: model.HealthDue}))
		for _, action := range []string{"delete", "create"} {
			log(20*i, model.Event{Kind: model.EventStarted, Address: name, Action: action})
			log(20*i+5, model.Event{Kind: model.EventCompleted, Address: name, Action: action})
		}
		log(20*i+5, healthOf(name, model.Health{State: model.HealthWaiting, Detail: "waiting for its address"}))
	}
	log(19, healthOf("web-01", model.Health{State: model.HealthUp, IP: "10.0.0.11", Detail: "10.0.0.11"}))
	return claim, log
}

func healthOf(name string, health model.Health) model.Event {
	health.Name = name
	return model.Event{Kind: model.EventHealth, Address: name, Health: &health}
}

func TestTheScreensOfARoll(t *testing.T) {
	show := func(adjust func(claim *journal.Claim, log func(int, model.Event))) *kittest.Driver {
		s := newSession(t)
		claim, log := beginRoll(t, s)
		adjust(claim, log)
		return showProgress(t, s, claim.Apply, func(p *applying.Progress) { p.Roll = &journal.Roll{Size: 1} })
	}
	show(func(*journal.Claim, func(int, model.Event)) {}).Golden("roll-running").Expect("batch 2 of 3", "waiting for its turn", "P pause")
	show(func(_ *journal.Claim, log func(int, model.Event)) {
		log(38, healthOf("web-02", model.Health{State: model.HealthUp, IP: "10.0.0.12", Detail: "10.0.0.12"}))
		log(38, model.Event{Kind: model.EventBatch, Batch: &model.Batch{Stage: "guests", Number: 2, Of: 3, Paused: true}})
	}).Golden("roll-paused").Expect("until you press P", "P continue")
	show(func(claim *journal.Claim, log func(int, model.Event)) {
		log(40, healthOf("web-02", model.Health{State: model.HealthDown, Detail: "it has no address"}))
		if err := claim.Finish(journal.Outcome{Result: journal.Failed, Ended: started.Add(40 * time.Second)}); err != nil {
			t.Fatal(err)
		}
		claim.Close()
	}).Golden("roll-stopped").Expect("did not come back", "R resume")
}
