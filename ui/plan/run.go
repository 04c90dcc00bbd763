package plan

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/applying"
	"pvefleet/ui/kit"
)

// run is a plan in progress.
type run struct {
	started  time.Time
	progress applying.PlanProgress
	cancel   context.CancelFunc
	updates  kit.Latest[applying.PlanProgress]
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
	r := &run{started: now, cancel: cancel, updates: kit.NewLatest[applying.PlanProgress]()}
	work := func() tea.Msg {
		defer cancel()
		defer close(r.updates)
		planned, err := plan(ctx, options, r.updates.Put)
		return finished{r, planned, err}
	}
	return r, tea.Batch(work, r.next)
}

func (r *run) next() tea.Msg {
	if progress, open := <-r.updates; open {
		return progressed{r, progress}
	}
	return nil
}
