package model

import (
	"slices"
	"time"

	"pvefleet/model/lists"
)

// Snapshot is the cluster as one reading of its resource list showed it.
// It contains only what the credentials may see, so absent does not mean gone.
type Snapshot struct {
	At       time.Time
	Nodes    []Node
	Guests   []LiveGuest
	Storages []Storage
}

// Node is one host of the cluster.
type Node struct {
	Name string
	// Status is "online", "offline" or "unknown".
	Status string
	Uptime time.Duration
	// CPU is the load as a fraction of Cores.
	CPU                float64
	Cores              int
	MemoryUsed, Memory Size
}

// Online reports whether the node answers.
func (n Node) Online() bool { return n.Status == "online" }

// LiveGuest is a VM, container or template as the cluster lists it.
type LiveGuest struct {
	VMID int
	Kind Kind
	// Name is empty for the first seconds of a new guest.
	Name string
	Node string
	// Status is an open set: "running", "stopped", "paused", "unknown" and others.
	Status   string
	Template bool
	Tags     []string
	Uptime   time.Duration
	// CPU is the load as a fraction of Cores.
	CPU, Cores         float64
	MemoryUsed, Memory Size
	Disk               Size
	Lock, HAState      string
	Pool               string
	// NodeDown is set when the node is not online. The status is then "unknown".
	NodeDown bool
}

// Running reports whether the guest is known to be powered on.
func (g LiveGuest) Running() bool { return g.Status == "running" }

// Storage is one datastore as one node sees it. A shared one repeats for each node.
type Storage struct {
	Name, Node  string
	Type        string
	Content     []string
	Shared      bool
	Active      bool
	Used, Total Size
}

// Accepts reports whether the datastore takes a content type. One whose types are unknown is assumed to.
func (s Storage) Accepts(content string) bool {
	return len(s.Content) == 0 || slices.Contains(s.Content, content)
}

// HoldsBackups reports whether the datastore is known to take backups.
func (s Storage) HoldsBackups() bool { return slices.Contains(s.Content, "backup") }

// SameOnAllNodes reports whether every node sees the same content. A Proxmox Backup Server is not always marked as shared.
func (s Storage) SameOnAllNodes() bool { return s.Shared || s.Type == "pbs" }

// Node finds a node by name.
func (s Snapshot) Node(name string) (Node, bool) {
	return lists.Find(s.Nodes, func(node Node) bool { return node.Name == name })
}

// Guest finds a guest by VMID.
func (s Snapshot) Guest(vmid int) (LiveGuest, bool) {
	return lists.Find(s.Guests, func(guest LiveGuest) bool { return guest.VMID == vmid })
}

// Storage finds a datastore on a node.
func (s Snapshot) Storage(node, name string) (Storage, bool) {
	return lists.Find(s.Storages, func(storage Storage) bool { return storage.Node == node && storage.Name == name })
}
