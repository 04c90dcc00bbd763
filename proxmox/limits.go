package proxmox

import (
	"context"
	"sync"
	"sync/atomic"

	"pvefleet/model"
)

// A node's privileged daemon has three workers, and a silent agent holds one
// for 3 s. Terraform and the web interface need the rest.
const (
	agentQueriesPerNode = 2
	readsPerNode        = 4
	maxConnections      = 48
)

// nodeLimits bounds the requests in flight on each node.
type nodeLimits struct {
	applying atomic.Bool
	nodes    sync.Map // node name to *nodeSlots
	silent   sync.Map // the VMIDs whose agents did not answer last time
}

type nodeSlots struct {
	reads, agents slots
	// single is also held by agent queries that must run one at a time.
	single slots
}

type slots chan struct{}

func (s slots) hold(ctx context.Context, work func() error) error {
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SetApplying limits each node to one agent query, instead of two, during an apply.
func (c *Client) SetApplying(applying bool) { c.limits.applying.Store(applying) }

func (l *nodeLimits) of(node string) *nodeSlots {
	found, ok := l.nodes.Load(node)
	if !ok {
		fresh := &nodeSlots{reads: make(slots, readsPerNode), agents: make(slots, agentQueriesPerNode), single: make(slots, 1)}
		found, _ = l.nodes.LoadOrStore(node, fresh)
	}
	return found.(*nodeSlots)
}

func (l *nodeLimits) askAgent(ctx context.Context, guest model.LiveGuest, query func() error) error {
	node := l.of(guest.Node)
	if _, silent := l.silent.Load(guest.VMID); silent || l.applying.Load() {
		return node.single.hold(ctx, func() error { return node.agents.hold(ctx, query) })
	}
	return node.agents.hold(ctx, query)
}

func (l *nodeLimits) setSilent(vmid int, silent bool) {
	if silent {
		l.silent.Store(vmid, true)
	} else {
		l.silent.Delete(vmid)
	}
}
