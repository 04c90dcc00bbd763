package sim

import (
	"slices"
	"strings"
)

// PowerCall is one request that changed whether or where a guest runs.
type PowerCall struct {
	VMID int
	// Action is "start", "shutdown", "stop", "reboot", "reset", "migrate" or "destroy".
	Action string
}

type counters struct {
	requests                 map[string]int
	agentQueries, agentPeaks map[string]int
	writes                   []string
	power                    []PowerCall
}

func newCounters() counters {
	return counters{requests: map[string]int{}, agentQueries: map[string]int{}, agentPeaks: map[string]int{}}
}

// Requests counts the requests whose "METHOD /path" contains the text. With "" it counts all.
func (c *Cluster) Requests(containing string) int {
	defer c.lock()()
	total := 0
	for line, count := range c.counters.requests {
		if strings.Contains(line, containing) {
			total += count
		}
	}
	return total
}

// Writes lists, in order, the "METHOD /path" of every request that was not a GET.
func (c *Cluster) Writes() []string {
	defer c.lock()()
	return slices.Clone(c.counters.writes)
}

// PowerCalls lists the power calls that the cluster accepted, in order.
func (c *Cluster) PowerCalls() []PowerCall {
	defer c.lock()()
	return slices.Clone(c.counters.power)
}

// PeakAgentQueries returns the highest number of concurrent interface queries on a node.
func (c *Cluster) PeakAgentQueries(node string) int {
	defer c.lock()()
	return c.counters.agentPeaks[node]
}

// ResetCounters forgets the requests, writes, power calls and peaks so far.
func (c *Cluster) ResetCounters() {
	defer c.lock()()
	inFlight := c.counters.agentQueries
	c.counters = newCounters()
	c.counters.agentQueries = inFlight
}

// beginAgentQuery counts a query as in flight until the returned function is called.
func (c *Cluster) beginAgentQuery(node string) func() {
	defer c.lock()()
	c.counters.agentQueries[node]++
	c.counters.agentPeaks[node] = max(c.counters.agentPeaks[node], c.counters.agentQueries[node])
	return func() {
		defer c.lock()()
		c.counters.agentQueries[node]--
	}
}

func (c *Cluster) recordPower(guest *Guest, action string) {
	c.counters.power = append(c.counters.power, PowerCall{VMID: guest.VMID, Action: action})
}
