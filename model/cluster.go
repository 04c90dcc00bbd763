package model

import (
	"cmp"
	"time"
)

// ClusterStatus is the membership of the cluster.
type ClusterStatus struct {
	// Name is empty for a node that belongs to no cluster, which is always quorate.
	Name    string
	Quorate bool
	// NodeIPs contains each node's address on the cluster network.
	NodeIPs map[string]string
}

// Sample is one point in the history of a guest or a node.
type Sample struct {
	At time.Time
	// Measured is false for a gap, such as the time that a guest was off.
	Measured bool
	// CPU and Memory are fractions of what the guest or node has.
	CPU, Memory float64
}

// PendingChange is a setting that takes effect at a guest's next start.
type PendingChange struct {
	Key, Current, Next string
	Delete             bool
}

// Transition returns "4096 → 8192".
func (c PendingChange) Transition() string {
	return cmp.Or(c.Current, "unset") + " → " + cmp.Or(c.Next, "removed")
}

// Bridge is a bridge or an SDN network on a node.
type Bridge struct {
	Name      string
	Active    bool
	VLANAware bool
	// VLANs is what a VLAN-aware bridge carries, such as "2-100 200". Empty means all.
	VLANs string
	// Isolated is set for a plain bridge with neither a port nor an address, which leads nowhere.
	Isolated bool
}

// FileSystem is a mounted file system of a guest.
type FileSystem struct {
	Mount, Type string
	// Total leaves out the blocks that are reserved for root.
	Used, Total Size
}

// Call summarises the requests to one API route that had the same result. It holds no name, address or value.
type Call struct {
	// Route has placeholders: "GET /nodes/{node}/qemu/{vmid}/config".
	Route string `json:"route"`
	Count int    `json:"count"`
	// Failure is empty for a call that was answered with status 200.
	Failure string `json:"failure,omitempty"`
	// Unreadable is set for a reply that had an unexpected shape.
	Unreadable bool `json:"unreadable"`
	// Shape gives the types in the reply.
	Shape string `json:"shape,omitempty"`
}
