// Package watching follows the live cluster: it keeps a view of it fresh, waits
// for guests' addresses, and turns what it finds into an inventory.
package watching

import (
	"context"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// GuestReader reads the guest list, and each guest's configuration and address.
// It enforces the per-node request limits on concurrent callers.
type GuestReader interface {
	Snapshot(ctx context.Context) (model.Snapshot, error)
	Config(ctx context.Context, guest model.LiveGuest) (model.GuestConfig, error)
	Address(ctx context.Context, guest model.LiveGuest, config model.GuestConfig) (model.Address, error)
}

// Cluster is what a Monitor reads.
type Cluster interface {
	GuestReader
	Tasks(ctx context.Context) ([]model.Task, error)
	ClusterStatus(ctx context.Context) (model.ClusterStatus, error)
	Permissions(ctx context.Context) (model.Permissions, error)
	VMIDTaken(ctx context.Context, vmid int) (bool, error)
	Version(ctx context.Context) (string, error)
	Endpoint() string
	SetApplying(applying bool)
}

// View is the cluster as last seen. Views share their maps and slices, so they are read-only.
type View struct {
	// Snapshot.At gives the age of the data, and is zero until the cluster has answered.
	Snapshot model.Snapshot
	// Addresses has an entry for every guest of the snapshot.
	Addresses map[int]model.Address
	// Configs holds the running and the tracked guests that have been read so far.
	Configs map[int]model.GuestConfig
	// Permissions is nil while it is not known, and no guest may be reported as missing then.
	Permissions model.Permissions
	Version     string
	// Cluster is nil when the cluster's status cannot be read.
	Cluster *model.ClusterStatus
	Tasks   []model.Task
	// Cover is nil until the backups have been read, which comes after the first screen.
	Cover *model.Cover
	// Endpoint is the host that answered last.
	Endpoint string
	// Err is why the last refresh failed. If Stale is set, the other fields are from an earlier refresh.
	Err   error
	Stale bool
	// Halted is set when the connection settings are missing or the credentials are rejected.
	// Only Refresh tries again.
	Halted bool
}

// Survey returns the view in the form that checks take, or nil if the cluster has never answered.
func (v View) Survey() *model.Survey {
	if v.Snapshot.At.IsZero() {
		return nil
	}
	return &model.Survey{
		Snapshot: v.Snapshot, Version: v.Version, Permissions: v.Permissions, Configs: v.Configs, Addresses: v.Addresses, Cover: v.Cover,
	}
}

// Underway reports whether a task is known to run. The cluster lists a dead node's tasks as running until the node is back.
func (v View) Underway(task model.Task) bool {
	node, listed := v.Snapshot.Node(task.Node)
	return task.Running() && !v.Stale && (!listed || node.Online())
}

// RunningTask returns the task that works on a guest now. An open console does not count.
func (v View) RunningTask(vmid int) (model.Task, bool) {
	return lists.Find(v.Tasks, func(task model.Task) bool { return task.VMID == vmid && task.Type != "vncproxy" && v.Underway(task) })
}
