package capacity

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"pvefleet/model"
)

// AnyDatastore means the datastore with the most room on each node.
const AnyDatastore = "*"

// Unlimited is the count of a Fit that nothing known limits.
const Unlimited = math.MaxInt32

// Fit says how many guests of one kind a node has room for.
type Fit struct {
	Count int
	// Reason says what keeps one more from fitting, as in "it has no bridge vmbr1".
	Reason string
	// Unsuited is set when no amount of free room would help.
	Unsuited bool
}

// Fit judges a node for a guest. What a guest of this cluster has on that node already counts as free.
func (c *Cluster) Fit(guest Guest, name string) Fit {
	node, _ := c.Node(name)
	return c.fit(guest, node)
}

func (c *Cluster) fit(guest Guest, node model.Node) Fit {
	if reason := c.whyUnsuitable(guest, node); reason != "" {
		return Fit{Reason: reason, Unsuited: true}
	}
	count, free, needed, what := Unlimited, model.Size(0), model.Size(0), ""
	limit := func(left, each model.Size, name string) {
		if each > 0 && max(left, 0)/each < model.Size(count) {
			count, free, needed, what = int(max(left, 0)/each), max(left, 0), each, name
		}
	}
	if guest.Started && node.Memory > 0 && guest.Node != node.Name {
		limit(c.free(node), guest.Memory(), "of memory free")
	}
	for i, disk := range guest.Disks {
		name := c.datastoreFor(guest, disk, node.Name)
		stays := guest.Node != "" && c.keyOf(guest.Node, name) == c.keyOf(node.Name, name)
		if used, total := c.Stored(model.Datastore{Node: node.Name, Name: name}); total > 0 && !stays {
			limit(total-used, sizeOn(guest.Disks[i:], disk.Datastore), "free on "+name)
		}
	}
	switch count {
	case Unlimited:
		return Fit{Count: count}
	case 0:
		return Fit{Reason: fmt.Sprintf("it has %s %s, and %s is needed", free, what, needed)}
	}
	return Fit{Count: count, Reason: fmt.Sprintf("it has %s %s", free, what)}
}

func sizeOn(disks []model.Disk, datastore string) (size model.Size) {
	for _, disk := range disks {
		if disk.Datastore == datastore {
			size += sizeOf(disk)
		}
	}
	return size
}

// whyUnsuitable returns why a node cannot run a guest even when empty, or "".
func (c *Cluster) whyUnsuitable(guest Guest, node model.Node) string {
	switch {
	case !node.Online():
		return "it is not online"
	case len(guest.Devices) > 0 && guest.Node != "" && guest.Node != node.Name:
		return fmt.Sprintf("%s is passed through from %s", strings.Join(guest.Devices, ", "), guest.Node)
	case guest.Kind != model.KindLXC && node.Cores > 0 && guest.cores() > float64(node.Cores):
		return fmt.Sprintf("it has %s, and %g are needed", model.Count(node.Cores, "core"), guest.cores())
	}
	bridges, read := c.survey.Bridges[node.Name]
	for _, nic := range guest.NICs {
		if read && c.bridges[nic.Bridge] && !slices.Contains(bridges, nic.Bridge) {
			return "it has no bridge " + nic.Bridge
		}
	}
	for _, disk := range guest.Disks {
		name := c.datastoreFor(guest, disk, node.Name)
		anywhere, visible := c.datastores[name]
		storage, found := c.storages[model.Datastore{Node: node.Name, Name: name}]
		switch {
		case name == AnyDatastore && len(c.datastores) > 0:
			return "it has no datastore for disks"
		case visible && !found:
			return "it has no datastore " + name
		case anywhere.Active && !storage.Active:
			return "its datastore " + name + " is not available"
		case !storage.Accepts(guest.Kind.DiskContent()):
			return "its datastore " + name + " does not support disks"
		}
	}
	return ""
}

func (c *Cluster) datastoreFor(guest Guest, disk model.Disk, node string) string {
	name, most := disk.Datastore, model.Size(math.MinInt64)
	if name != AnyDatastore {
		return name
	}
	for _, storage := range c.survey.Storages {
		used, total := c.Stored(model.Datastore{Node: storage.Node, Name: storage.Name})
		if storage.Node == node && storage.Active && storage.Accepts(guest.Kind.DiskContent()) && total-used > most {
			name, most = storage.Name, total-used
		}
	}
	return name
}

// localDatastores returns those of a guest that only its node can reach.
func (c *Cluster) localDatastores(guest Guest) (names []string) {
	for _, disk := range guest.Disks {
		if storage, visible := c.datastores[disk.Datastore]; visible && !storage.Shared && !slices.Contains(names, disk.Datastore) {
			names = append(names, disk.Datastore)
		}
	}
	return names
}
