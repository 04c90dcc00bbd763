package watching

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"pvefleet/model"
)

// nodeQueue is the work on one node. Silent agents and the background round
// share one slow visit, which leaves an agent slot for the rows on screen.
type nodeQueue struct {
	urgent  int
	slow    bool
	backlog []*entry
	// backlogUntil is the backlog's turn after a silent agent, which holds the slow visit for seconds.
	backlogUntil time.Time
}

func (n *nodeQueue) idle() bool { return !n.slow && n.urgent == 0 }

// visit reads one guest's configuration, its address, or both.
type visit struct {
	guest                   model.LiveGuest
	config                  model.GuestConfig
	readConfig, readAddress bool
	entry                   *entry
	epoch                   int
	urgent, slow            bool
}

type outcome struct {
	config  model.GuestConfig
	address model.Address
	err     error
}

func (v visit) run(ctx context.Context, cluster GuestReader) outcome {
	o := outcome{config: v.config}
	if v.readConfig {
		config, err := cluster.Config(ctx, v.guest)
		if err == nil {
			o.config = config
		} else if o.err = err; errors.Is(err, model.ErrUnauthorized) {
			return o
		}
	}
	if v.readAddress {
		address, err := cluster.Address(ctx, v.guest, o.config)
		if err == nil {
			o.address = address
		}
		o.err = cmp.Or(err, o.err)
	}
	return o
}

func (s *scheduler) node(name string) *nodeQueue {
	if s.nodes[name] == nil {
		s.nodes[name] = &nodeQueue{backlogUntil: time.Now()}
	}
	return s.nodes[name]
}

// worthReading skips stopped guests that are not compared with anything. A template is compared with its clones.
func (s *scheduler) worthReading(e *entry) bool {
	_, evident := model.EvidentAddress(*e.guest, nil)
	return !e.guest.NodeDown && (!evident || s.tracked[e.guest.VMID] || e.guest.Template || e.config != nil)
}

func (s *scheduler) pending(e *entry) bool {
	return e != nil && (e.needConfig || e.needAddress) && !e.visiting && s.entries[e.guest.VMID] == e && s.worthReading(e)
}

// queueUp lines up each node's background work: managed guests first, silent agents last.
func (s *scheduler) queueUp() {
	for _, node := range s.nodes {
		node.backlog = nil
	}
	for _, e := range s.entries {
		if s.pending(e) {
			node := s.node(e.guest.Node)
			node.backlog = append(node.backlog, e)
		}
	}
	rank := func(e *entry) int {
		switch {
		case e.silent:
			return 2
		case s.tracked[e.guest.VMID]:
			return 0
		}
		return 1
	}
	for _, node := range s.nodes {
		slices.SortFunc(node.backlog, func(a, b *entry) int {
			return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.guest.VMID, b.guest.VMID))
		})
	}
}

// renewOldest schedules a new read of the few guests with the oldest data.
func (s *scheduler) renewOldest(now time.Time) {
	dueAt := func(e *entry) time.Time {
		switch {
		case slices.Contains(s.visible, e.guest.VMID):
			return e.visitedAt.Add(renewVisibleAfter)
		case s.tracked[e.guest.VMID]:
			return e.visitedAt.Add(renewTrackedAfter)
		}
		return e.visitedAt.Add(renewOthersAfter)
	}
	var overdue []*entry
	for _, e := range s.entries {
		if !e.needConfig && !e.needAddress && !e.visiting && s.worthReading(e) && !dueAt(e).After(now) {
			overdue = append(overdue, e)
		}
	}
	// Rows on screen go first, or in a large cluster they would wait for the whole round.
	hidden := func(e *entry) int {
		if slices.Contains(s.visible, e.guest.VMID) {
			return 0
		}
		return 1
	}
	slices.SortFunc(overdue, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(hidden(a), hidden(b)), dueAt(a).Compare(dueAt(b)))
	})
	for _, e := range overdue[:min(len(overdue), renewalsPerRefresh)] {
		s.invalidate(e, now)
	}
}

// nextVisits returns the visits that may start now. due also notes when to look again.
func (s *scheduler) nextVisits(due func(time.Time) bool, applying bool) (visits []visit) {
	background := !applying && due(s.firstRoundAt)
	var silent []*entry
	for _, vmid := range slices.Concat(s.visible, slices.Sorted(maps.Keys(s.followed))) {
		e := s.entries[vmid]
		switch {
		case !s.pending(e) || !due(e.retryAt):
		case e.silent:
			silent = append(silent, e)
		case s.node(e.guest.Node).urgent < urgentVisitsPerNode:
			visits = append(visits, s.begin(e, true, false))
		}
	}
	// Silent agents take turns, or the first would keep the slot to itself.
	slices.SortStableFunc(silent, func(a, b *entry) int { return a.visitedAt.Compare(b.visitedAt) })
	for _, e := range silent {
		node := s.node(e.guest.Node)
		backlogsTurn := background && len(node.backlog) > 0 && !due(node.backlogUntil)
		if node.idle() && !e.visiting && !backlogsTurn {
			visits = append(visits, s.begin(e, true, true))
		}
	}
	if !background {
		return visits
	}
	for _, node := range s.nodes {
		for node.idle() && len(node.backlog) > 0 {
			e := node.backlog[0]
			node.backlog = node.backlog[1:]
			if s.pending(e) && due(e.retryAt) {
				visits = append(visits, s.begin(e, false, true))
			}
		}
	}
	return visits
}

func (s *scheduler) begin(e *entry, urgent, slow bool) visit {
	if node := s.node(e.guest.Node); slow {
		node.slow = true
	} else {
		node.urgent++
	}
	e.visiting = true
	return visit{
		guest: *e.guest, config: e.config, readConfig: e.needConfig, readAddress: e.needAddress,
		entry: e, epoch: e.epoch, urgent: urgent, slow: slow,
	}
}

// finish stores a visit's result, and reports whether the view changed.
func (s *scheduler) finish(v visit, o outcome, now time.Time) (changed bool) {
	if node := s.node(v.guest.Node); v.slow {
		node.slow = false
		if v.urgent && o.address.State == model.AddressAgentSilent {
			node.backlogUntil = now.Add(backlogTurn)
		}
	} else {
		node.urgent--
	}
	e := v.entry
	e.visiting = false
	if e.epoch != v.epoch {
		return false
	}
	changed = s.setConfig(e, o.config)
	if o.address.State != "" {
		changed = s.setAddress(e, o.address) || changed
		e.silent = o.address.State == model.AddressAgentSilent
	} else if o.err != nil && e.address.State == model.AddressNotAsked {
		changed = s.setAddress(e, model.AskingFailed(o.err)) || changed
	}
	e.needConfig, e.needAddress, e.visitedAt = false, false, now
	if o.err != nil && !errors.Is(o.err, model.ErrForbidden) {
		e.needConfig, e.needAddress, e.retryAt = v.readConfig, v.readAddress, now.Add(longestBackOff)
	}
	s.keepFollowing(e, now)
	return changed
}

// keepFollowing schedules the next query of a followed guest, backing off over time.
func (s *scheduler) keepFollowing(e *entry, now time.Time) {
	until, followed := s.followed[e.guest.VMID]
	if _, evident := model.EvidentAddress(*e.guest, nil); !followed || evident {
		return
	}
	if settled(e.address) && e.guest.Lock == "" {
		delete(s.followed, e.guest.VMID)
		return
	}
	waited := followFor - until.Sub(now)
	// A clone gets its own settings only after it appears, so they are read until it runs.
	e.needConfig = e.needConfig || !e.guest.Running()
	e.needAddress, e.retryAt = true, now.Add(followEvery+waited/20)
}

// settled reports whether an address is final.
func settled(address model.Address) bool {
	switch address.State {
	case model.AddressOK:
		return !address.Provisional
	case model.AddressAgentOff, model.AddressNoPermission:
		return true
	}
	return false
}
