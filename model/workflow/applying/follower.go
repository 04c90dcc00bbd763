package applying

import (
	"context"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

const (
	followEvery = 50 * time.Millisecond
	// DefaultAddressWait is how long to wait for the guests' addresses after an apply ends.
	DefaultAddressWait = 2 * time.Minute
)

// Follower follows any apply through its journal, and then waits for its guests' addresses.
type Follower struct {
	Sources
	AddressWait time.Duration
}

// Follow calls report for each change, never concurrently, until the progress is settled, and returns
// the final progress. Cancelling ctx stops following, and the apply keeps running.
func (f Follower) Follow(ctx context.Context, apply journal.Apply, report func(Progress)) (Progress, error) {
	t, err := newTracker(apply)
	if err != nil {
		return Progress{}, err
	}
	addresses := newAddressWatch(ctx, f.Sources)
	defer addresses.stop()
	migrations := newMigrationWatch(f.Sources)
	defer migrations.stop()
	failures := newFailureWatch(ctx, f.Sources)
	defer failures.stop()
	for tick, changed := time.Tick(followEvery), true; ; changed = false {
		advanced, err := t.advance()
		if err != nil {
			return t.snapshot(), err
		}
		if advanced && t.Result != journal.Running {
			t.Findings = f.diagnoseEnd(ctx, t.Progress)
		}
		wanted := t.Result == journal.Running || t.Result == journal.Applied && time.Since(t.Ended) < f.AddressWait && apply.IsLatest()
		moved, awaiting := addresses.sync(t.Steps, wanted)
		moved = migrations.sync(ctx, t.Steps) || moved
		moved = failures.sync(t.Steps, t.Result == journal.Running) || moved
		t.Settled = t.Result != journal.Running && !awaiting
		if t.Settled && t.Result == journal.Applied {
			t.Findings = slices.Concat(t.Findings, missingAddresses(t.Steps), f.cloudInitFindings(t.Steps))
		}
		if changed || advanced || moved || t.Settled {
			report(t.snapshot())
		}
		if t.Settled {
			return t.snapshot(), nil
		}
		select {
		case <-ctx.Done():
			return t.snapshot(), ctx.Err()
		case <-tick:
		}
	}
}

// Recorded returns an apply's progress from its journal alone, without reading the state or the cluster.
func (f Follower) Recorded(apply journal.Apply) (Progress, error) {
	t, err := newTracker(apply)
	if err != nil {
		return Progress{}, err
	}
	_, err = t.advance()
	t.Findings, t.Settled = f.journalFindings(t.Progress), t.Result != journal.Running
	return t.Progress, err
}

// Unreadable is the last progress of an apply whose journal could not be followed.
func Unreadable(apply journal.Apply, err error) Progress {
	return Progress{
		Apply: apply, Outcome: journal.Outcome{Result: journal.Failed, Ended: time.Now()}, Settled: true,
		Findings: []model.Finding{{
			Code: "journal-unreadable", Severity: model.Blocker,
			Message: "The apply cannot be followed, and may still be running: " + err.Error(),
		}},
	}
}
