package plan

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/applying"
)

// run is a plan under way.
type run struct {
	started  time.Time
	progress applying.PlanProgress
	cancel   context.CancelFunc
	// updates holds only the latest progress, so that Terraform never waits for the screen.
	updates chan applying.PlanProgress
}

type progressed struct {
	run      *run
	progress applying.PlanProgress
}

type finished struct {
	run     *run
	planned *applying.Planned
	err     error
}

func startRun(ctx context.Context, plan planFunc, options applying.PlanOptions, now time.Time) (*run, tea.Cmd) {
	ctx, cancel := context.WithCancel(ctx)
	r := &run{started: now, cancel: cancel, updates: make(chan applying.PlanProgress, 1)}
	work := func() tea.Msg {
		defer cancel()
		defer close(r.updates)
		planned, err := plan(ctx, options, r.report)
		return finished{r, planned, err}
	}
	return r, tea.Batch(work, r.next)
}

func (r *run) report(progress applying.PlanProgress) {
	select {
	case <-r.updates:
	default:
	}
	r.updates <- progress
}

func (r *run) next() tea.Msg {
	if progress, open := <-r.updates; open {
		return progressed{r, progress}
	}
	return nil
}
