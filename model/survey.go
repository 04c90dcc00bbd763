package model

import (
	"strings"
)

// SurveyRequest names what a survey reads beyond the snapshot, the version,
// the permissions and the bridges.
type SurveyRequest struct {
	// Configs lists the guests whose configuration is read. AllConfigs reads every guest's.
	Configs    []int
	AllConfigs bool
	// Addresses lists the guests that are asked for their address. AllAddresses asks every guest.
	Addresses    []int
	AllAddresses bool
	// ProbeVMIDs are checked with the cluster, which also knows guests that the caller cannot see.
	ProbeVMIDs []int
	// Volumes lists the datastores whose content is read.
	Volumes []Datastore
	// Pending and GuestSnapshots list the guests whose pending changes, and whose snapshots, are read.
	Pending, GuestSnapshots []int
	// Jobs reads the backup and replication jobs, and Backings what each datastore is built on.
	Jobs, Backings bool
	// Backups reads the cover of all guests, by storage.
	Backups bool
}

// Empty reports whether the request names nothing.
func (r SurveyRequest) Empty() bool {
	named := len(r.Configs) + len(r.Addresses) + len(r.ProbeVMIDs) + len(r.Volumes) + len(r.Pending) + len(r.GuestSnapshots)
	return named == 0 && !r.AllConfigs && !r.AllAddresses && !r.Jobs && !r.Backings && !r.Backups
}

// Datastore names a datastore on a node.
type Datastore struct{ Node, Name string }

// DatastoreOf returns the datastore that a volume ID names, as a node sees it.
func DatastoreOf(node, volume string) Datastore {
	name, _, _ := strings.Cut(volume, ":")
	return Datastore{Node: node, Name: name}
}

// Survey is the cluster data for a check or a review. A missing key or a nil map means that it could not be read, never that it
// is absent.
type Survey struct {
	Snapshot
	// Version is the Proxmox VE version, such as "9.0.3".
	Version     string
	Permissions Permissions
	// Bridges contains the bridges and SDN networks of each node.
	Bridges    map[string][]string
	Configs    map[int]GuestConfig
	Addresses  map[int]Address
	TakenVMIDs map[int]bool
	// Volumes contains the volume ids in each datastore.
	Volumes map[Datastore][]string
	// Pending contains the settings that wait for a guest's next start. A guest with none has a key and no value.
	Pending map[int][]PendingChange
	// GuestSnapshots contains the names of a guest's snapshots, oldest first.
	GuestSnapshots map[int][]string
	// BackupJobs and Replications hold the ids of the jobs that name a guest by its VMID.
	BackupJobs, Replications map[int][]string
	// Backings is keyed by datastore.
	Backings map[string]Backing
	Cover    *Cover
}

// Backing is where a datastore keeps its volumes.
type Backing struct {
	// Type is Proxmox's: "rbd", "zfspool", "dir" and so on.
	Type string
	// Pools are its Ceph pools, or its ZFS pool or dataset. Path is its directory.
	Pools []string
	Path  string
	// External is set for a Ceph cluster other than Proxmox's own.
	External bool
	// MaxProtected is its max-protected-backups, if that is set. It is -1 for no limit.
	MaxProtected *int
}
