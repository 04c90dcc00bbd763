package watching

import (
	"context"
	"slices"
	"sync"
)

// Monitor keeps a View of the cluster fresh. Its methods never block, and may
// be called from any goroutine, also before Run.
type Monitor struct {
	connect func() (Cluster, error)
	updates chan View
	woken   chan struct{}
	// pool is set for a monitor that shares its loop.
	pool *Pool

	mutex  sync.Mutex
	wishes wishes
}

// wishes is what the screens have asked for since the loop last looked.
type wishes struct {
	visible, tracked []int
	trackedChanged   bool
	applying         bool
	resting          bool
	refresh          bool
}

// NewConnectingMonitor returns a monitor that does nothing until Run. It calls connect at each
// refresh, so the connection may change. While connect fails, the monitor is halted with its error.
func NewConnectingMonitor(connect func() (Cluster, error)) *Monitor {
	return &Monitor{connect: connect, updates: make(chan View, 1), woken: make(chan struct{}, 1)}
}

// Run polls the cluster until ctx ends, and then closes Updates. Call it once.
func (m *Monitor) Run(ctx context.Context) {
	defer close(m.updates)
	if m.pool != nil {
		m.pool.follow(ctx, m)
		return
	}
	newLoop(ctx, m).run()
}

// Updates delivers views. A reader that falls behind gets only the latest.
func (m *Monitor) Updates() <-chan View { return m.updates }

// Prioritize names the guests on screen, top first. They are asked before all others.
func (m *Monitor) Prioritize(vmids []int) {
	m.wish(func(w *wishes) { w.visible = slices.Clone(vmids) })
}

// Track names the managed guests, whose configuration is read even when they are stopped, so that drift shows.
func (m *Monitor) Track(vmids []int) {
	m.wish(func(w *wishes) { w.tracked, w.trackedChanged = slices.Clone(vmids), true })
}

// SetApplying leaves the nodes to Terraform: one agent query each, and no background round.
func (m *Monitor) SetApplying(applying bool) {
	m.wish(func(w *wishes) { w.applying = applying })
}

// SetResting halves the pace while nobody touches the console. Waking makes up for it at once.
func (m *Monitor) SetResting(resting bool) {
	m.wish(func(w *wishes) { w.resting = resting })
}

// Refresh reads the cluster now, also during a back-off or after rejected credentials.
func (m *Monitor) Refresh() {
	m.wish(func(w *wishes) { w.refresh = true })
}

func (m *Monitor) wish(change func(*wishes)) {
	m.mutex.Lock()
	change(&m.wishes)
	m.mutex.Unlock()
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

func (m *Monitor) takeWishes() wishes {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	taken := m.wishes
	m.wishes.refresh, m.wishes.trackedChanged = false, false
	return taken
}

// deliver replaces a view that was not read. The loop is the only sender.
func (m *Monitor) deliver(view View) {
	select {
	case <-m.updates:
	default:
	}
	m.updates <- view
}
