package watching

import (
	"context"
	"sync"
)

// Pool lets the monitors of several roots share one loop per connection, so they add no load on the cluster.
// The zero value is ready for use.
type Pool struct {
	mutex sync.Mutex
	loops map[Cluster]*sharedLoop
}

type sharedLoop struct {
	monitor *Monitor
	stop    context.CancelFunc
	// followers holds each monitor's settings.
	followers map[*Monitor]controls
	last      *View
}

// Monitor is like NewConnectingMonitor, but monitors that connect to the same cluster share a loop.
func (p *Pool) Monitor(connect func() (Cluster, error)) *Monitor {
	m := NewConnectingMonitor(connect)
	m.pool = p
	return m
}

// follow forwards a monitor's settings to its connection's loop until ctx ends.
func (p *Pool) follow(ctx context.Context, m *Monitor) {
	var cluster Cluster
	var last View
	defer func() { p.leave(m, cluster) }()
	for first := true; ; first = false {
		requested := m.takeControls()
		if first || requested.refresh {
			next, err := m.connect()
			if err != nil {
				next = nil
			}
			if next != cluster {
				last, cluster, requested.refresh, requested.trackedChanged = p.leave(m, cluster), next, false, true
			}
			if err != nil {
				last.Err, last.Stale, last.Halted = err, !last.Snapshot.At.IsZero(), true
				m.deliver(last)
			}
		}
		if cluster != nil {
			p.join(m, cluster, requested)
		}
		select {
		case <-ctx.Done():
			return
		case <-m.woken:
		}
	}
}

// join adds a monitor to its connection's loop, or updates its settings there.
func (p *Pool) join(m *Monitor, cluster Cluster, requested controls) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	shared := p.loops[cluster]
	if shared == nil {
		shared = p.start(cluster)
	}
	if _, follows := shared.followers[m]; !follows && shared.last != nil {
		m.deliver(*shared.last)
	}
	shared.followers[m] = requested
	shared.forward(requested.refresh, requested.trackedChanged)
}

// start runs a loop until its last follower has left. The caller holds the lock.
func (p *Pool) start(cluster Cluster) *sharedLoop {
	ctx, stop := context.WithCancel(context.Background())
	monitor := NewConnectingMonitor(func() (Cluster, error) { return cluster, nil })
	shared := &sharedLoop{monitor: monitor, stop: stop, followers: map[*Monitor]controls{}}
	if p.loops == nil {
		p.loops = map[Cluster]*sharedLoop{}
	}
	p.loops[cluster] = shared
	go monitor.Run(ctx)
	go func() {
		for view := range monitor.Updates() {
			p.mutex.Lock()
			shared.last = &view
			for follower := range shared.followers {
				follower.deliver(view)
			}
			p.mutex.Unlock()
		}
	}()
	return shared
}

// leave returns the last view that the monitor got.
func (p *Pool) leave(m *Monitor, cluster Cluster) (last View) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	shared := p.loops[cluster]
	if shared == nil {
		return last
	}
	if delete(shared.followers, m); len(shared.followers) == 0 {
		shared.stop()
		delete(p.loops, cluster)
	}
	shared.forward(false, true)
	if shared.last != nil {
		last = *shared.last
	}
	return last
}

// forward merges the followers' settings and sends them to the loop.
func (s *sharedLoop) forward(refresh, trackedChanged bool) {
	s.monitor.control(func(sum *controls) {
		*sum = controls{resting: true, refresh: sum.refresh || refresh, trackedChanged: sum.trackedChanged || trackedChanged}
		for _, c := range s.followers {
			sum.visible, sum.tracked = append(sum.visible, c.visible...), append(sum.tracked, c.tracked...)
			sum.applying, sum.resting = sum.applying || c.applying, sum.resting && c.resting
		}
	})
}
