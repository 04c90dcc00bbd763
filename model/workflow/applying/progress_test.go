package applying

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/review"
)

// recordApply journals an apply of cloned guests. Each event is "NAME KIND ACTION".
func recordApply(t testing.TB, changes []review.Change, result journal.Result, events ...string) journal.Apply {
	t.Helper()
	reviewed := journal.Reviewed{Guests: map[string]journal.Guest{}}
	reviewed.Review, _ = json.Marshal(reviewOf(changes...))
	for _, change := range changes {
		reviewed.Guests[change.Address] = journal.Guest{Kind: model.KindVM, VMID: 101, Cloned: true, Started: true, Agent: true}
	}
	claim, err := journal.Folder(t.TempDir()).Begin(journal.Record{Started: time.Now()}, reviewed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(claim.Close)
	for _, event := range events {
		words := strings.Fields(event)
		address := guestChange(words[0], "").Address
		_ = json.NewEncoder(claim.Log).Encode(model.Event{At: time.Now(), Address: address, Kind: model.EventKind(words[1]), Action: words[2]})
	}
	if result != journal.Running {
		_ = claim.Finish(journal.Outcome{Result: result, Ended: time.Now()})
		claim.Close()
	}
	return claim.Apply
}

func recordedStep(t *testing.T, what impact.Impact, result journal.Result, events ...string) Step {
	t.Helper()
	progress, err := Follower{}.Recorded(recordApply(t, []review.Change{guestChange("a", what)}, result, events...))
	if err != nil {
		t.Fatal(err)
	}
	return progress.Steps[0]
}

func TestOnlyAGuestWithNoSuccessorYetIsHalfReplaced(t *testing.T) {
	for want, events := range map[int][]string{
		1: {"a started delete", "a completed delete"},
		0: {"a started delete", "a completed delete", "a started create"},
	} {
		progress := Progress{Steps: []Step{recordedStep(t, impact.Recreate, journal.Running, events...)}}
		if got := progress.HalfReplaced(); len(got) != want {
			t.Errorf("after %q: %+v", events, got)
		}
	}
}

func TestTrail(t *testing.T) {
	const create, created, destroy, destroyed = "a started create", "a completed create", "a started delete", "a completed delete"
	for _, tc := range []struct {
		impact  impact.Impact
		result  journal.Result
		events  []string
		address model.Address
		want    string
	}{
		{impact.Create, journal.Running, nil, model.Address{}, "never started: to create"},
		{impact.Create, journal.Running, []string{create, "b completed create"}, model.Address{}, "running: cloning"},
		{impact.Create, journal.Running, []string{create}, model.Address{State: model.AddressAgentSilent},
			"running: cloned → started → waiting for its agent"},
		{impact.Create, journal.Running, []string{create}, model.Address{State: model.AddressLinkLocal, Detail: "169.254.7.3"},
			"running: cloned → started → agent → only 169.254.7.3 so far"},
		{impact.Create, journal.Applied, []string{create, created}, model.Address{State: model.AddressOK, IP: "10.0.0.13"},
			"done: cloned → started → agent → 10.0.0.13"},
		{impact.Create, journal.Applied, []string{create, created}, model.Address{State: model.AddressAgentOff},
			"done: cloned → started → agent off"},
		{impact.Create, journal.Cancelled, []string{create}, model.Address{}, "unfinished: stopped while cloning"},
		{impact.Recreate, journal.Running, []string{destroy, destroyed}, model.Address{}, "running: destroyed → waiting"},
		{impact.Recreate, journal.Cancelled, []string{destroy, destroyed}, model.Address{}, "unfinished: destroyed → not cloned"},
		{
			impact.Recreate, journal.Failed, []string{destroy, destroyed, create, "a errored create"}, model.Address{},
			"failed: destroyed → failed while creating",
		},
		{impact.Recreate, journal.Running, []string{create, created, destroy}, model.Address{}, "running: cloned → destroying"},
		{impact.Restart, journal.Applied, []string{"a started update", "a completed update"}, model.Address{}, "done: restarted"},
		{impact.Move, journal.Applied, nil, model.Address{}, "done: moved"},
	} {
		step := recordedStep(t, tc.impact, tc.result, tc.events...)
		step.Seen.Address = tc.address
		if got := fmt.Sprintf("%s: %s", step.State, step.Trail()); got != tc.want {
			t.Errorf("%s after %q: got %q, want %q", tc.impact, tc.events, got, tc.want)
		}
	}
}

func TestLeftovers(t *testing.T) {
	failedCreate := recordedStep(t, impact.Create, journal.Failed, "a errored create")
	failedRestart := recordedStep(t, impact.Restart, journal.Failed, "a errored update")
	halfReplaced := recordedStep(t, impact.Recreate, journal.Failed, "a completed delete", "a errored create")
	recorded := func(tainted bool) *model.State {
		return &model.State{Guests: []model.RecordedGuest{{Resource: model.Resource{Address: failedCreate.Address}, Tainted: tainted}}}
	}
	live := func(status string) map[string]model.LiveGuest {
		return map[string]model.LiveGuest{failedCreate.Address: {VMID: 101, Status: status}}
	}
	for i, tc := range []struct {
		step  Step
		state *model.State
		live  map[string]model.LiveGuest
		want  []string
	}{
		{failedCreate, recorded(true), live("stopped"), []string{"tainted"}},
		{failedCreate, &model.State{}, live("stopped"), []string{"outside-state"}},
		{failedCreate, &model.State{}, nil, nil},
		{failedCreate, nil, live("running"), nil},
		{failedRestart, recorded(false), live("stopped"), []string{"left-off"}},
		{failedRestart, recorded(false), live("running"), nil},
		{halfReplaced, &model.State{}, nil, []string{"not-recreated"}},
	} {
		var codes []string
		for _, finding := range leftovers([]Step{tc.step}, tc.state, tc.live) {
			codes = append(codes, finding.Code)
		}
		if !slices.Equal(codes, tc.want) {
			t.Errorf("case %d: got %q, want %q", i, codes, tc.want)
		}
	}
	if failedCreate.is(model.LiveGuest{VMID: 101, Name: "stranger"}) || !failedCreate.is(model.LiveGuest{VMID: 101, Lock: "clone"}) {
		t.Error("a half-made guest is not told from a stranger at its VMID")
	}
}

func TestExplainSaysEachThingOnce(t *testing.T) {
	lock := "Lock Info:\n  ID:        abc-1\n  Path:      x\n  Operation: OperationTypeApply\n" +
		"  Who:       ops@desk\n  Created:   2026-03-01 10:00:00.123456 +0000 UTC\n"
	findings := explain([]model.Diagnostic{
		{Summary: "denied", Address: "vm.a"}, {Summary: "denied", Address: "vm.b"}, {Summary: "Error acquiring the state lock", Detail: lock},
	}, func(string) []model.Finding { return []model.Finding{{Code: "cause"}} })
	if len(findings) != 3 || !strings.Contains(findings[0].Message, "1 other resource") || findings[1].Code != "cause" ||
		!strings.Contains(findings[2].Message, "ops@desk for apply since 2026-03-0") || !strings.Contains(findings[2].Fix, "unlock abc-1") {
		t.Errorf("got %+v", findings)
	}
}

func BenchmarkReadApply(b *testing.B) {
	for _, guests := range []int{200, 2000} {
		b.Run(fmt.Sprint(guests), func(b *testing.B) {
			var (
				changes []review.Change
				events  []string
			)
			for i := range guests {
				name := fmt.Sprint("web-", i)
				changes, events = append(changes, guestChange(name, impact.Create)), append(events, name+" started create", name+" completed create")
			}
			apply := recordApply(b, changes, journal.Running, events...)
			for b.Loop() {
				if progress, err := (Follower{}).Recorded(apply); err != nil || progress.Count(Done) != guests {
					b.Fatal(progress.Tally(), err)
				}
			}
		})
	}
}
