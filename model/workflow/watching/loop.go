package watching

import (
	"context"
	"errors"
	"sync"
	"time"

	"pvefleet/model"
)

// loop owns all of a running monitor's state. Requests run in goroutines of
// their own, and hand back a function that the loop applies.
type loop struct {
	ctx      context.Context
	monitor  *Monitor
	results  chan func()
	requests sync.WaitGroup

	// cluster is nil until the first connection.
	cluster   Cluster
	view      View
	scheduler *scheduler
	applying  bool
	resting   bool

	refreshAt  time.Time
	refreshing bool
	// refreshAgain is set by a Refresh during a refresh, whose response may already be out of date.
	refreshAgain bool
	failures     int

	readingExtras    bool
	settingsAt       time.Time
	statusForbidden  bool
	permissionResets int

	cover backupSchedule

	// publishAt is zero while the last view is up to date.
	publishAt time.Time
}

func newLoop(ctx context.Context, monitor *Monitor) *loop {
	return &loop{ctx: ctx, monitor: monitor, results: make(chan func()), scheduler: newScheduler(), refreshAt: time.Now()}
}

func (l *loop) run() {
	defer l.requests.Wait()
	l.applyControls()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case apply := <-l.results:
			apply()
		case <-l.monitor.woken:
			l.applyControls()
		case <-timer.C:
		}
		timer.Reset(l.step(time.Now()))
	}
}

// step starts whatever is due, and returns the time until the next thing is.
func (l *loop) step(now time.Time) time.Duration {
	next := now.Add(time.Hour)
	due := func(at time.Time) bool {
		if at.After(now) && at.Before(next) {
			next = at
		}
		return !at.IsZero() && !at.After(now)
	}
	if !l.refreshing && due(l.refreshAt) {
		l.refresh()
	}
	if l.view.Err == nil {
		for _, visit := range l.scheduler.nextVisits(due, l.applying) {
			l.visit(visit)
		}
	}
	if l.view.Err == nil && !l.applying && !l.cover.reading && due(l.cover.dueAt) {
		l.readCover(now)
	}
	if due(l.publishAt) {
		l.publishAt = time.Time{}
		l.view.Addresses, l.view.Configs = l.scheduler.readings()
		l.monitor.deliver(l.view)
	}
	return next.Sub(now)
}

func (l *loop) applyControls() {
	controls, now := l.monitor.takeControls(), time.Now()
	woke := l.resting && !controls.resting
	l.applying, l.resting = controls.applying, controls.resting
	if usual := l.view.Snapshot.At.Add(refreshEvery); woke && l.view.Err == nil && usual.Before(l.refreshAt) {
		l.refreshAt = usual
	}
	if l.cluster != nil {
		l.cluster.SetApplying(l.applying)
	}
	l.scheduler.show(controls.visible, now)
	if controls.trackedChanged && l.scheduler.track(controls.tracked) && len(l.scheduler.absent()) > 0 {
		l.resetPermissions()
		l.readExtras(now)
		if !l.view.Snapshot.At.IsZero() {
			l.publishIn(0)
		}
	}
	if controls.refresh {
		l.refreshAt, l.refreshAgain, l.cover.dueAt = now, l.refreshing, time.Time{}
	}
}

// start runs a request, and has the loop apply what it returns.
func (l *loop) start(request func() (apply func())) {
	l.requests.Go(func() {
		select {
		case l.results <- request():
		case <-l.ctx.Done():
		}
	})
}

func (l *loop) publishIn(delay time.Duration) {
	if at := time.Now().Add(delay); l.publishAt.IsZero() || at.Before(l.publishAt) {
		l.publishAt = at
	}
}

// refresh reads only the guest list, so that wrong credentials cost a single failed request.
func (l *loop) refresh() {
	l.refreshing, l.refreshAgain = true, false
	l.start(func() func() {
		cluster, err := l.monitor.connect()
		if err != nil {
			return l.endRefresh(func() { l.fail(err, true) })
		}
		snapshot, err := cluster.Snapshot(l.ctx)
		return l.endRefresh(func() {
			l.use(cluster)
			if err != nil {
				l.fail(err, errors.Is(err, model.ErrUnauthorized))
			} else {
				l.accept(snapshot)
			}
		})
	})
}

func (l *loop) endRefresh(conclude func()) func() {
	return func() {
		conclude()
		l.refreshing = false
		if l.refreshAgain {
			l.refreshAt = time.Now()
		}
	}
}

// use switches to a connection, and discards what was read through the previous one.
func (l *loop) use(cluster Cluster) {
	l.view.Endpoint = cluster.Endpoint()
	if cluster == l.cluster {
		return
	}
	l.cluster, l.view.Cover, l.cover.dueAt = cluster, nil, time.Time{}
	l.resetPermissions()
	cluster.SetApplying(l.applying)
	for _, e := range l.scheduler.entries {
		l.scheduler.restart(e, false, time.Now())
	}
}

func (l *loop) fail(err error, halt bool) {
	l.failures++
	l.view.Err, l.view.Stale, l.view.Halted = err, !l.view.Snapshot.At.IsZero(), halt
	l.refreshAt = time.Now().Add(backOff(l.failures))
	if l.view.Halted {
		l.refreshAt = time.Time{}
	}
	l.publishIn(0)
}

func (l *loop) accept(snapshot model.Snapshot) {
	now := time.Now()
	if vanished := l.scheduler.update(snapshot.Guests, now); vanished {
		l.resetPermissions()
	}
	l.view.Snapshot = snapshot
	if l.cover.dueAt.IsZero() {
		l.cover.dueAt = now.Add(firstRoundDelay)
	}
	l.view.Err, l.view.Stale, l.view.Halted, l.failures = nil, false, false, 0
	switch {
	case l.applying:
		l.refreshAt = now.Add(refreshWhileApplying)
	case l.resting:
		l.refreshAt = now.Add(refreshWhileResting)
	default:
		l.refreshAt = now.Add(refreshEvery)
	}
	l.publishIn(0)
	l.readExtras(now)
}

// rejected halts the monitor if a request was rejected as unauthorized.
func (l *loop) rejected(err error) bool {
	if !errors.Is(err, model.ErrUnauthorized) {
		return false
	}
	l.fail(err, true)
	return true
}

func (l *loop) visit(v visit) {
	cluster := l.cluster
	l.start(func() func() {
		outcome := v.run(l.ctx, cluster)
		return func() {
			changed := l.scheduler.finish(v, outcome, time.Now())
			switch {
			case l.rejected(outcome.err) || !changed:
			case v.urgent:
				l.publishIn(publishVisibleAfter)
			default:
				l.publishIn(publishOthersAfter)
			}
		}
	})
}
