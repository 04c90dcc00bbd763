package model

import "slices"

// Allocation is the resources allocated to guests, on one node or in the cluster.
type Allocation struct {
	// Guests leaves out templates.
	Guests, Running int
	// Cores and Memory count the guests that are not stopped.
	Cores  float64
	Memory Size
}

// Allocated summarises the guests of a node, or with "" of all the nodes that are online.
func (s Snapshot) Allocated(node string) (sum Allocation) {
	for _, guest := range s.Guests {
		if guest.Template || node != "" && guest.Node != node {
			continue
		}
		sum.Guests++
		if guest.Running() {
			sum.Running++
		}
		if guest.Status != "stopped" && !guest.NodeDown {
			sum.Cores += guest.Cores
			sum.Memory += guest.Memory
		}
	}
	return sum
}

// Capacity returns the nodes that are online as if they were one.
func (s Snapshot) Capacity() (whole Node, online int) {
	for _, node := range s.Nodes {
		if node.Online() {
			online++
			whole.Cores += node.Cores
			whole.Memory += node.Memory
			whole.MemoryUsed += node.MemoryUsed
		}
	}
	return whole, online
}

// DistinctStorages returns each node's own datastores, and each shared one once, from a node that can reach it.
func (s Snapshot) DistinctStorages() []Storage {
	var distinct []Storage
	for _, storage := range s.Storages {
		at := slices.IndexFunc(distinct, func(other Storage) bool { return storage.Shared && other.Shared && other.Name == storage.Name })
		if at < 0 {
			distinct = append(distinct, storage)
		} else if !distinct[at].Active {
			distinct[at] = storage
		}
	}
	return distinct
}
