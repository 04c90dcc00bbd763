package capacity

import (
	"cmp"
	"slices"
	"sync"

	"pvefleet/model"
	"pvefleet/model/group"
	"pvefleet/model/lists"
)

// Move puts a managed guest on a node, whether it fits or not.
func (c *Cluster) Move(address, node string) {
	if at := c.indexOf(address); at >= 0 {
		c.guests[at] = c.moved(c.guests[at], node)
	}
}

// moved returns the guest on another node, and keeps the figures in step.
func (c *Cluster) moved(guest Guest, node string) Guest {
	c.count(guest, -1)
	for _, disk := range guest.Disks {
		if guest.Node != "" {
			c.growth[c.keyOf(guest.Node, disk.Datastore)] -= sizeOf(disk)
		}
		c.growth[c.keyOf(node, c.datastoreFor(guest, disk, node))] += sizeOf(disk)
	}
	guest.Node = node
	c.count(guest, 1)
	return guest
}

// Add places new guests as Spread does, on any node.
func (c *Cluster) Add(guests ...Guest) []string {
	indexes := make([]int, len(guests))
	for i, guest := range guests {
		guest.Node, guest.Template = "", false
		indexes[i] = len(c.guests)
		c.addGuest(guest)
	}
	return c.spread(indexes, c.nodes)
}

// Spread moves managed guests to some of the nodes, and returns each one's new node, or "" where none has room. A guest goes
// where the fewest of its group are, and then where the most memory is free. If that leaves one out, they are packed tightly.
func (c *Cluster) Spread(addresses, to []string) []string {
	indexes := lists.Map(addresses, c.indexOf)
	return c.spread(indexes, lists.Keep(c.nodes, func(node model.Node) bool { return slices.Contains(to, node.Name) }))
}

func (c *Cluster) spread(indexes []int, nodes []model.Node) []string {
	groups := c.Groups()
	mates := func(on *Cluster, at int) map[string]int {
		counts := map[string]int{}
		for _, g := range groups {
			// A large resource is a fleet, and no group to keep apart.
			if _, member := slices.BinarySearch(g.Members, at); member && (g.Kind != group.Resource || len(g.Members) <= len(c.nodes)) {
				for _, mate := range g.Members {
					counts[on.guests[mate].Node]++
				}
			}
		}
		return counts
	}
	var best *Cluster
	var placed []string
	for _, style := range []packing{{mates: mates}, {mates: mates, tight: true}, {tight: true}} {
		trial := c.clone()
		if got := trial.place(indexes, nodes, style); best == nil || countOf(got, "") < countOf(placed, "") {
			best, placed = trial, got
		}
		if !slices.Contains(placed, "") {
			break
		}
	}
	*c = *best
	return placed
}

func countOf(names []string, name string) int {
	return len(names) - len(slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name }))
}

// packing says which of the nodes with room a guest prefers.
type packing struct {
	// mates counts a guest's group on each node. It may be nil.
	mates func(on *Cluster, guest int) map[string]int
	// tight prefers the fullest node.
	tight bool
}

// place takes the largest guests first, since they are the hardest to fit.
func (c *Cluster) place(indexes []int, nodes []model.Node, style packing) []string {
	order := make([]int, 0, len(indexes))
	for i, at := range indexes {
		if at >= 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.guests[indexes[b]].MemoryMB, c.guests[indexes[a]].MemoryMB) })
	placed := make([]string, len(indexes))
	for _, i := range order {
		if placed[i] = c.choose(indexes[i], nodes, style); placed[i] != "" {
			c.guests[indexes[i]] = c.moved(c.guests[indexes[i]], placed[i])
		}
	}
	return placed
}

func (c *Cluster) choose(at int, nodes []model.Node, style packing) string {
	var mates map[string]int
	if style.mates != nil {
		mates = style.mates(c, at)
	}
	var best model.Node
	for _, node := range nodes {
		byRoom := cmp.Compare(c.free(best), c.free(node))
		if style.tight {
			byRoom = -byRoom
		}
		better := best.Name == "" || cmp.Or(cmp.Compare(mates[node.Name], mates[best.Name]), byRoom) < 0
		if better && c.fit(c.guests[at], node).Count > 0 {
			best = node
		}
	}
	return best.Name
}

// Groups returns the guests that should be kept apart. A resource is left out when its guests have groups of their own.
func (c *Cluster) Groups() []group.Group {
	if c.groups == nil {
		guests := make([]group.Guest, len(c.guests))
		for i, guest := range c.guests {
			guests[i] = group.Guest{Name: guest.Name, Address: guest.Address, Tags: guest.Tags}
		}
		c.groups = sync.OnceValue(func() []group.Group {
			grouped := map[int]bool{}
			return slices.DeleteFunc(group.Of(guests), func(g group.Group) bool {
				if g.Kind == group.Resource {
					return slices.ContainsFunc(g.Members, func(member int) bool { return grouped[member] })
				}
				for _, member := range g.Members {
					grouped[member] = true
				}
				return false
			})
		})
	}
	return c.groups()
}
