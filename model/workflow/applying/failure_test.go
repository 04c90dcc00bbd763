package applying

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/redact"
	"pvefleet/model/review"
)

func TestAnErrorSaysHowFarTheGuestCame(t *testing.T) {
	for want, d := range map[string]model.Diagnostic{
		"cloned → failed to start": {Summary: "VM start", Detail: `task "UPID:pve1:1015:64834:6B2E01D2:qmstart:104:tf@pve!tf:" failed`},
		"failed to resize disk":    {Summary: `task "UPID:pve1:00001015:00064834:6B2E01D2:resize:104:tf@pve!tf:" failed`},
		"failed to clone":          {Summary: "VM clone", Detail: "error cloning VM: the requested resource already exists"},
		"failed while creating":    {Summary: "Parameter verification failed"},
	} {
		tracked, err := newTracker(recordApply(t, []review.Change{guestChange("a", impact.Create)}, journal.Running))
		if err != nil {
			t.Fatal(err)
		}
		d.Address = tracked.Steps[0].Address
		tracked.take(model.Event{Kind: model.EventErrored, Action: opCreate, Address: d.Address})
		tracked.take(model.Event{Kind: model.EventDiagnostic, Diagnostic: &d})
		if got := tracked.Steps[0].Trail(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// failingCluster lists guest 101 only from its third reading on.
type failingCluster struct {
	Cluster
	taskReader
	readings int
	task     model.Task
}

func (c *failingCluster) Snapshot(context.Context) (snapshot model.Snapshot, _ error) {
	if c.readings++; c.readings >= 3 {
		snapshot.Guests = []model.LiveGuest{{VMID: 101, Name: "a", Node: "pve1"}}
	}
	return snapshot, nil
}

func (c *failingCluster) GuestTasks(context.Context, model.LiveGuest) ([]model.Task, error) {
	return []model.Task{c.task}, nil
}

func TestAGuestsErrorShowsWhileTheApplyRuns(t *testing.T) {
	for age, want := range map[time.Duration]string{
		0: "cloned → failed to start: no room for (sensitive)", time.Hour: "failed while creating",
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now().Add(-age)
			task := model.Task{Type: "qmstart", Started: began, Ended: began, Status: "no room for hunter2-hunter2"}
			cluster := &failingCluster{task: task}
			sources := Sources{Redactor: redact.New("hunter2-hunter2"), Cluster: func() (Cluster, error) { return cluster, nil }}
			watch := newFailureWatch(t.Context(), sources)
			defer watch.stop()
			steps := []Step{{
				Change: guestChange("a", impact.Create), State: Failed, Started: time.Now(),
				operation: opCreate, target: journal.Guest{VMID: 101, Cloned: true},
			}}
			watch.sync(steps, true)
			time.Sleep(time.Minute)
			if watch.sync(steps, true); steps[0].Trail() != want {
				t.Errorf("got %q, want %q", steps[0].Trail(), want)
			}
		})
	}
}
