// Package capacity computes what each node has left once the pending changes are applied, and where a guest fits.
package capacity

import (
	"cmp"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/group"
)

// Cluster is the nodes with their guests as they will be. It is for one goroutine.
type Cluster struct {
	survey *model.Survey
	nodes  []model.Node
	// unexplained is the memory that a node uses beyond what its visible guests are given.
	unexplained map[string]model.Size
	storages    map[model.Datastore]model.Storage
	// bridges and datastores hold what any node shows. One that none shows may be hidden from the token, and is not judged.
	bridges    map[string]bool
	datastores map[string]model.Storage

	guests []Guest
	given  map[string]model.Allocation
	// growth is what each datastore gains. A shared one has no node in its key.
	growth map[model.Datastore]model.Size
	// declared is the size of the disks that the changes name, for a datastore that the cluster does not list.
	declared map[model.Datastore]model.Size
	groups   func() []group.Group
}

// New applies changes to what the cluster runs. With no survey, the nodes are those that the changes name, of unknown size.
func New(survey *model.Survey, changes []Change) *Cluster {
	c := &Cluster{
		survey: cmp.Or(survey, &model.Survey{}), unexplained: map[string]model.Size{}, storages: map[model.Datastore]model.Storage{},
		bridges: map[string]bool{}, datastores: map[string]model.Storage{}, given: map[string]model.Allocation{},
		growth: map[model.Datastore]model.Size{}, declared: map[model.Datastore]model.Size{},
	}
	c.index()
	unclaimed := make(map[int]model.LiveGuest, len(c.survey.Guests))
	for _, live := range c.survey.Guests {
		unclaimed[live.VMID] = live
	}
	for _, change := range changes {
		live := unclaimed[change.VMID]
		delete(unclaimed, change.VMID)
		c.apply(change, live)
	}
	for _, live := range c.survey.Guests {
		if _, unmanaged := unclaimed[live.VMID]; unmanaged {
			c.addGuest(c.liveGuest(live))
		}
	}
	if survey == nil {
		c.Assume(slices.Sorted(maps.Keys(c.given))...)
	}
	return c
}

// Of is New for a joined fleet, with its pending edits.
func Of(survey *model.Survey, members []model.Member) *Cluster {
	changes := make([]Change, 0, len(members))
	for _, member := range members {
		if member.Address() != "" {
			changes = append(changes, changeOf(member))
		}
	}
	return New(survey, changes)
}

func (c *Cluster) index() {
	c.nodes = slices.Clone(c.survey.Nodes)
	for _, node := range c.nodes {
		c.unexplained[node.Name] = max(node.MemoryUsed-c.survey.Allocated(node.Name).Memory, 0)
		for _, bridge := range c.survey.Bridges[node.Name] {
			c.bridges[bridge] = true
		}
	}
	for _, storage := range c.survey.Storages {
		c.storages[model.Datastore{Node: storage.Node, Name: storage.Name}] = storage
		if !c.datastores[storage.Name].Active {
			c.datastores[storage.Name] = storage
		}
	}
}

// Assume adds nodes as online, for use when the cluster was not queried.
func (c *Cluster) Assume(names ...string) {
	for _, name := range names {
		if _, known := c.Node(name); !known && name != "" {
			c.nodes = append(c.nodes, model.Node{Name: name, Status: "online"})
		}
	}
}

func (c *Cluster) apply(change Change, live model.LiveGuest) {
	for _, disk := range change.Was.Disks {
		c.growth[c.keyOf(change.Was.Node, disk.Datastore)] -= sizeOf(disk)
		c.declared[model.Datastore{Node: change.Was.Node, Name: disk.Datastore}] += 0
	}
	if change.Will.Kind == "" {
		return
	}
	guest := change.guest(c.liveGuest(live))
	for _, disk := range change.Will.Disks {
		c.growth[c.keyOf(guest.Node, disk.Datastore)] += sizeOf(disk)
		c.declared[model.Datastore{Node: guest.Node, Name: disk.Datastore}] += sizeOf(disk)
	}
	c.addGuest(guest)
}

func (c *Cluster) addGuest(guest Guest) {
	if !guest.Template {
		c.guests, c.groups = append(c.guests, guest), nil
		c.count(guest, 1)
	}
}

// count adds a guest to its node's figures, or with -1 takes it out.
func (c *Cluster) count(guest Guest, sign int) {
	given := c.given[guest.Node]
	given.Guests += sign
	if guest.Started {
		given.Running += sign
		given.Cores += float64(sign) * guest.cores()
		given.Memory += model.Size(sign) * guest.Memory()
	}
	c.given[guest.Node] = given
}

func (c *Cluster) keyOf(node, datastore string) model.Datastore {
	if c.datastores[datastore].Shared {
		node = ""
	}
	return model.Datastore{Node: node, Name: datastore}
}

// Nodes returns every node, online or not.
func (c *Cluster) Nodes() []model.Node { return c.nodes }

// Node finds a node by name.
func (c *Cluster) Node(name string) (model.Node, bool) {
	return model.Snapshot{Nodes: c.nodes}.Node(name)
}

// Guest finds a managed guest by its address.
func (c *Cluster) Guest(address string) (Guest, bool) {
	if at := c.indexOf(address); at >= 0 {
		return c.guests[at], true
	}
	return Guest{}, false
}

func (c *Cluster) indexOf(address string) int {
	if address == "" {
		return -1
	}
	return slices.IndexFunc(c.guests, func(guest Guest) bool { return guest.Address == address })
}

// Given returns what will be allocated to a node's guests. A stopped guest uses no memory and no cores.
func (c *Cluster) Given(node string) model.Allocation { return c.given[node] }

// Free returns the memory that a node has left, which is negative when it is overcommitted. It is not known for a node
// that is down, or whose figures the token may not read.
func (c *Cluster) Free(name string) (free model.Size, known bool) {
	node, _ := c.Node(name)
	return c.free(node), node.Online() && node.Memory > 0
}

func (c *Cluster) free(node model.Node) model.Size {
	return node.Memory - c.given[node.Name].Memory - c.unexplained[node.Name]
}

// Datastores returns those that the changes have a disk on, before or after, on each node that has them.
func (c *Cluster) Datastores() (datastores []model.Datastore) {
	named := map[string]bool{}
	for datastore := range c.declared {
		if named[datastore.Name] = true; len(c.survey.Nodes) == 0 && datastore.Name != "" && datastore.Node != "" {
			datastores = append(datastores, datastore)
		}
	}
	for datastore := range c.storages {
		if named[datastore.Name] {
			datastores = append(datastores, datastore)
		}
	}
	return datastores
}

// Stored returns what a datastore will hold, and its size. Of one that the cluster does not list, only the changes' disks are known.
func (c *Cluster) Stored(datastore model.Datastore) (used, total model.Size) {
	storage, listed := c.storages[datastore]
	if !listed {
		return c.declared[datastore], 0
	}
	return max(storage.Used+c.growth[c.keyOf(datastore.Node, datastore.Name)], 0), storage.Total
}

// clone returns a copy whose guests can be moved.
func (c *Cluster) clone() *Cluster {
	other := *c
	other.guests, other.given, other.growth = slices.Clone(c.guests), maps.Clone(c.given), maps.Clone(c.growth)
	return &other
}

func sizeOf(disk model.Disk) model.Size { return model.Gigabytes(disk.SizeGB) }
