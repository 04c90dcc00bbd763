package supervising

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/surprise"
)

const provider = "tf@pve!fleet"

// rig is a cluster of two nodes, and a Terraform that does what the test says. Its tests run on synctest's clock.
type rig struct {
	Cluster
	Terraform
	terraform   func(ctx context.Context)
	reader      string
	permissions model.Permissions
	// skew is how far the nodes' clocks are from this machine's.
	skew time.Duration

	mu     sync.Mutex
	tasks  []model.Task
	broken map[string]error
	asked  int
}

var errSilent = errors.New("silent")

func (r *rig) ApplyAndWait(ctx context.Context, _ *journal.Claim, _ []byte, _ model.ApplyOptions) (journal.Outcome, error) {
	if r.terraform(ctx); ctx.Err() != nil {
		return journal.Outcome{Result: journal.Cancelled}, nil
	}
	return journal.Outcome{Result: journal.Applied}, nil
}

func (r *rig) Identity() string                                       { return r.reader }
func (r *rig) Permissions(context.Context) (model.Permissions, error) { return r.permissions, nil }

func (r *rig) Snapshot(context.Context) (model.Snapshot, error) {
	return model.Snapshot{
		Nodes:  []model.Node{{Name: "pve1", Status: "online"}, {Name: "pve2", Status: "online"}, {Name: "pve3", Status: "offline"}},
		Guests: []model.LiveGuest{{VMID: 101, Status: "running"}},
	}, nil
}

func (r *rig) NodeTasks(ctx context.Context, node string, since time.Time) ([]model.Task, error) {
	r.mu.Lock()
	r.asked++
	tasks, err := slices.Clone(r.tasks), r.broken[node]
	r.mu.Unlock()
	if errors.Is(err, errSilent) {
		<-ctx.Done()
	}
	return slices.DeleteFunc(tasks, func(task model.Task) bool { return task.Node != node || task.Started.Before(since) }), err
}

func (r *rig) reboot() {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := time.Now().Add(r.skew)
	r.tasks = append(r.tasks, model.Task{
		UPID: fmt.Sprint("UPID:", len(r.tasks)), Node: "pve1", Type: "qmreboot", VMID: 101, User: provider, Started: at, Ended: at, Status: "OK",
	})
}

func (r *rig) breakNode(node string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.broken = map[string]error{node: err}
}

func work(ctx context.Context, howLong time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(howLong):
	}
}

func applyStep(logins ...string) Apply {
	return Apply{Scope: surprise.Scope{Logins: logins, Guests: []surprise.Guest{{Name: "db-s3cret-pw", VMID: 101}}}}
}

// run returns the outcome, and the messages of each kind.
func (r *rig) run(t *testing.T, steps ...Step) (journal.Outcome, map[model.EventKind]string) {
	t.Helper()
	claim, err := journal.Folder(t.TempDir()).Begin(journal.Record{Started: time.Now()}, journal.Reviewed{})
	if err != nil {
		t.Fatal(err)
	}
	(&Supervisor{Claim: claim, Terraform: r, Redactor: redact.New("s3cret-pw"), Cluster: func() (Cluster, error) { return r, nil }}).Run(steps)
	claim.Close()
	events, _, err := claim.Events(0)
	if err != nil {
		t.Fatal(err)
	}
	said := map[model.EventKind]string{}
	for _, event := range events {
		said[event.Kind] += event.Message + "\n"
		if strings.Contains(fmt.Sprint(event, event.Surprise), "s3cret-pw") {
			t.Errorf("the journal holds a secret: %v", event)
		}
	}
	return claim.Outcome(), said
}

func TestOnlyATaskThatBeginsAfterTheApplyTrips(t *testing.T) {
	for _, skew := range []time.Duration{0, 9 * time.Hour, -9 * time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{reader: provider, skew: skew, terraform: func(ctx context.Context) { work(ctx, 5*time.Second) }}
			r.reboot()
			if outcome, said := r.run(t, applyStep(provider)); outcome.Result != journal.Applied || said[model.EventUnwatched] != "" {
				t.Errorf("skew %v: an earlier reboot gave %+v, %q", skew, outcome, said)
			}
			r.terraform = func(ctx context.Context) { work(ctx, 5*time.Second); r.reboot(); work(ctx, 2*time.Second) }
			if outcome, _ := r.run(t, applyStep(provider)); outcome.Result != journal.Cancelled || !outcome.Surprised || outcome.Complete {
				t.Errorf("skew %v: a new reboot gave %+v", skew, outcome)
			}
		})
	}
}

func TestLastLookFindsWhatCameAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{reader: provider}
		r.terraform = func(context.Context) { r.reboot() }
		outcome, said := r.run(t, applyStep(provider), applyStep(provider))
		if outcome.Result != journal.Cancelled || !outcome.Surprised || !outcome.Complete || strings.Contains(said[model.EventStep], "Step 2") {
			t.Errorf("got %+v after %q", outcome, said)
		}
	})
}

func TestSilentNodeDelaysNoTripAndIsSaid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{reader: provider}
		r.terraform = func(ctx context.Context) {
			r.breakNode("pve2", errSilent)
			work(ctx, time.Second)
			r.reboot()
			work(ctx, time.Second)
		}
		outcome, said := r.run(t, applyStep(provider))
		if !outcome.Surprised || outcome.Complete || said[model.EventUnwatched] != "no task list from pve2: silent\n" {
			t.Errorf("got %+v after %q", outcome, said)
		}
	})
}

func TestOutageThatEndsLeavesNothingUnwatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{reader: provider}
		r.terraform = func(ctx context.Context) {
			r.breakNode("pve1", model.ErrNodeDown)
			r.reboot()
			work(ctx, 20*time.Second)
			r.breakNode("pve1", nil)
		}
		outcome, said := r.run(t, applyStep(provider))
		if !outcome.Surprised || said[model.EventUnwatched] != "" || strings.Count(said[model.EventLog], "Cannot watch pve1") != 1 {
			t.Errorf("got %+v after %q", outcome, said)
		}
	})
}

func TestWhatCannotBeWatchedIsSaidAndStopsNothing(t *testing.T) {
	auditor := model.Permissions{"/": {"Sys.Audit": true}}
	for name, tc := range map[string]struct {
		rig         *rig
		login, want string
	}{
		"late first reading": {&rig{reader: provider, broken: map[string]error{"pve1": model.ErrNodeDown}}, provider, "no task list from pve1"},
		"unknown login":      {&rig{reader: "me@pve"}, "", "assumed to be me@pve"},
		"no sight":           {&rig{reader: "me@pve"}, provider, "me@pve needs Sys.Audit on /nodes/pve1"},
		"an auditor":         {&rig{reader: "me@pve", permissions: auditor}, provider, ""},
		"the token's user":   {&rig{reader: "tf@pve"}, provider, ""},
	} {
		synctest.Test(t, func(t *testing.T) {
			tc.rig.terraform = func(context.Context) { tc.rig.breakNode("pve1", nil) }
			outcome, said := tc.rig.run(t, applyStep(tc.login))
			got := said[model.EventUnwatched]
			if outcome.Result != journal.Applied || !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") {
				t.Errorf("%s: got %+v after %q", name, outcome, got)
			}
		})
	}
}

func TestRefusedLoginIsNotTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{reader: provider, broken: map[string]error{"pve1": model.ErrUnauthorized}}
		r.terraform = func(ctx context.Context) { work(ctx, 5*time.Second) }
		if _, said := r.run(t, applyStep(provider)); r.asked > 2 || !strings.Contains(said[model.EventUnwatched], "credentials rejected") {
			t.Errorf("asked %d times, and said %q", r.asked, said)
		}
	})
}

type stepFunc func(context.Context, *Supervisor) journal.Outcome

func (stepFunc) Kind() string                                             { return "test" }
func (f stepFunc) Run(ctx context.Context, s *Supervisor) journal.Outcome { return f(ctx, s) }

func TestStepsRunInOrderUntilOneFailsOrTheUserCancels(t *testing.T) {
	applied := journal.Outcome{Result: journal.Applied}
	for want, second := range map[journal.Result]stepFunc{
		journal.Applied: func(context.Context, *Supervisor) journal.Outcome { return applied },
		journal.Failed:  func(_ context.Context, s *Supervisor) journal.Outcome { return s.Fail(errors.New("no s3cret-pw")) },
		journal.Cancelled: func(ctx context.Context, s *Supervisor) journal.Outcome {
			_ = s.Claim.Ask(journal.Cancel)
			<-ctx.Done()
			return applied
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			outcome, said := (&rig{terraform: func(context.Context) {}}).run(t, Apply{}, second, Apply{})
			if steps := said[model.EventStep]; outcome.Result != want || outcome.Ended.IsZero() ||
				!strings.Contains(steps, "Step 2 of 3 (test) has ended") || strings.Contains(steps, "Step 3") != (want == journal.Applied) {
				t.Errorf("got %+v, want %s, after %q", outcome, want, steps)
			}
		})
	}
}
