package watching

import (
	"context"
	"sync"
)

// Pool lets the monitors of several roots share one loop for each connection, so that they cost a cluster no more than one does.
// The zero value is ready for use.
type Pool struct {
	mutex sync.Mutex
	loops map[Cluster]*sharedLoop
}

type sharedLoop struct {
	monitor *Monitor
	stop    context.CancelFunc
	// followers holds what each monitor wishes for.
	followers map[*Monitor]wishes
	last      *View
}

// Monitor returns a monitor like that of NewConnectingMonitor, which shares with those whose connect returns the same cluster.
func (p *Pool) Monitor(connect func() (Cluster, error)) *Monitor {
	m := NewConnectingMonitor(connect)
	m.pool = p
	return m
}

// follow passes a monitor's wishes on to the loop of its connection, until ctx ends.
func (p *Pool) follow(ctx context.Context, m *Monitor) {
	var cluster Cluster
	var last View
	defer func() { p.leave(m, cluster) }()
	for first := true; ; first = false {
		wished := m.takeWishes()
		if first || wished.refresh {
			next, err := m.connect()
			if err != nil {
				next = nil
			}
			if next != cluster {
				last, cluster, wished.refresh, wished.trackedChanged = p.leave(m, cluster), next, false, true
			}
			if err != nil {
				last.Err, last.Stale, last.Halted = err, !last.Snapshot.At.IsZero(), true
				m.deliver(last)
			}
		}
		if cluster != nil {
			p.grant(m, cluster, wished)
		}
		select {
		case <-ctx.Done():
			return
		case <-m.woken:
		}
	}
}

func (p *Pool) grant(m *Monitor, cluster Cluster, wished wishes) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	shared := p.loops[cluster]
	if shared == nil {
		shared = p.start(cluster)
	}
	if _, follows := shared.followers[m]; !follows && shared.last != nil {
		m.deliver(*shared.last)
	}
	shared.followers[m] = wished
	shared.passOn(wished.refresh, wished.trackedChanged)
}

// start runs a loop until its last follower has left. The caller holds the lock.
func (p *Pool) start(cluster Cluster) *sharedLoop {
	ctx, stop := context.WithCancel(context.Background())
	monitor := NewConnectingMonitor(func() (Cluster, error) { return cluster, nil })
	shared := &sharedLoop{monitor: monitor, stop: stop, followers: map[*Monitor]wishes{}}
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
	shared.passOn(false, true)
	if shared.last != nil {
		last = *shared.last
	}
	return last
}

// passOn gives the loop the sum of its followers' wishes.
func (s *sharedLoop) passOn(refresh, trackedChanged bool) {
	s.monitor.wish(func(sum *wishes) {
		*sum = wishes{resting: true, refresh: sum.refresh || refresh, trackedChanged: sum.trackedChanged || trackedChanged}
		for _, w := range s.followers {
			sum.visible, sum.tracked = append(sum.visible, w.visible...), append(sum.tracked, w.tracked...)
			sum.applying, sum.resting = sum.applying || w.applying, sum.resting && w.resting
		}
	})
}
