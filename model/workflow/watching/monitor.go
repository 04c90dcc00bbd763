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

	mutex    sync.Mutex
	controls controls
}

// controls holds the screens' requests since the loop last read them.
type controls struct {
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

// Prioritize names the guests on screen, top first. They are queried first.
func (m *Monitor) Prioritize(vmids []int) {
	m.control(func(c *controls) { c.visible = slices.Clone(vmids) })
}

// Track names the managed guests, whose configuration is read even when they are stopped, so that drift shows.
func (m *Monitor) Track(vmids []int) {
	m.control(func(c *controls) { c.tracked, c.trackedChanged = slices.Clone(vmids), true })
}

// SetApplying reduces the load during an apply: one agent query per node, and no background reads.
func (m *Monitor) SetApplying(applying bool) {
	m.control(func(c *controls) { c.applying = applying })
}

// SetResting halves the refresh rate while the console is idle. Leaving that state refreshes immediately if one is due.
func (m *Monitor) SetResting(resting bool) {
	m.control(func(c *controls) { c.resting = resting })
}

// Refresh reads the cluster now, also during a back-off or after rejected credentials.
func (m *Monitor) Refresh() {
	m.control(func(c *controls) { c.refresh = true })
}

func (m *Monitor) control(change func(*controls)) {
	m.mutex.Lock()
	change(&m.controls)
	m.mutex.Unlock()
	select {
	case m.woken <- struct{}{}:
	default:
	}
}

func (m *Monitor) takeControls() controls {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	taken := m.controls
	m.controls.refresh, m.controls.trackedChanged = false, false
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
