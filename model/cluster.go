package model

import "time"

// ClusterStatus is the membership of the cluster.
type ClusterStatus struct {
	// Name is empty for a node that belongs to no cluster, which is always quorate.
	Name    string
	Quorate bool
	// NodeIPs holds each node's address on the cluster network.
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
