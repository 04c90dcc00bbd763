package provider

import (
	"slices"
	"strings"
)

// SideEffect is the effect of a non-guest resource's change on guests or data.
type SideEffect string

// These happen during the apply, so they need consent.
const (
	Deletes SideEffect = "deletes-data"
	Stops   SideEffect = "stops"
	// CutsOff means a running guest loses a network or a datastore.
	CutsOff        SideEffect = "cuts-off"
	RestartsGuests SideEffect = "restarts"
)

// These only show later, so they get a warning.
const (
	BlocksStart   SideEffect = "blocks-start"
	EndsBackups   SideEffect = "ends-backups"
	PrunesBackups SideEffect = "prunes-backups"
)

// Reach says how to find the guests that depend on a resource, given its name.
type Reach int

// The ways to find dependent guests. With the zero value, no guests are listed.
const (
	// ByID treats the name, or each entry of a list, as a guest ID: "101", "vm:101", "101-0" or "pve1/lxc/101".
	ByID Reach = iota + 1
	ByCephPool
	ByZFSPool
	ByDatastore
	ByBridge
	// ByPort and ByZone find guests through the bridges and vnets that use the resource.
	ByPort
	ByZone
	// ByGroup finds guests through the HA resources in a group.
	ByGroup
	ByVolume
	ByMapping
)

// Facility describes a non-guest resource type that guests depend on, such as a datastore or a bridge.
type Facility struct {
	// Noun describes the data that is lost when it is deleted. Name and Node are the attributes for its name and optional node.
	Noun, Name, Node string
	Reach            Reach
	Hazards          []Hazard
	// Force is the flag that lets Proxmox delete it while guests still have disks on it.
	Force string
	// Nodes and Content are the attributes that restrict a datastore. Priorities is the attribute with HA's node priorities.
	Nodes, Content, Priorities string
	// Slot, Datastore, Size and MountPath describe the one disk that the resource represents.
	Slot, Datastore, Size, MountPath string
	// On lists the attributes that name the resources this one is built on or belongs to, keyed by their Reach.
	On map[Reach]string
	// Tie is set when the resource adds a guest to HA, replication or a pool. Pool is the attribute that names the pool.
	Tie  Tie
	Pool string
}

// Reads reports whether the hazard rules use an attribute. Those attributes never contain secrets, so they can be shown. f may be nil.
func (f *Facility) Reads(attribute string) bool {
	if f == nil {
		return false
	}
	names := []string{f.Node, f.Nodes, f.Content, f.Datastore, f.Size}
	for _, hazard := range f.Hazards {
		becomes, _, _ := strings.Cut(hazard.Becomes, "=")
		names = append(append(names, becomes), strings.Fields(hazard.Changed)...)
	}
	return attribute != "" && slices.Contains(names, attribute)
}

// Tie is a kind of guest membership: HA, replication or a pool.
type Tie int

// The ties.
const (
	HA Tie = iota + 1
	Replication
	PoolMember
)

// Hazard is one way in which a change can cause downtime or data loss. The first one that matches is used.
type Hazard struct {
	Does SideEffect
	// Deleted matches a destroy or a replacement, Removed only a destroy, and Created a create or a replacement.
	Deleted, Removed, Created bool
	// Changed matches an update to one of these attributes. Lowered matches an update that reduces a number inside one.
	Changed, Lowered string
	// Becomes matches a change that sets an attribute to a value.
	// Only limits the hazard to resources with that value, and Unless excludes them.
	// The format is "attribute=value", with | between alternatives.
	Becomes, Only, Unless string
	// Narrowed matches the guests that Facility.Nodes or Facility.Content no longer allows.
	Narrowed bool
}

// Teardown describes how the provider handles a guest's backup jobs, HA and replication when it destroys the guest.
// Proxmox refuses to destroy a guest that is still replicated or under HA.
type Teardown struct {
	// Purge is the flag (default true) that removes the guest from backup jobs, HA and replication.
	Purge Path
	// LeavesHA is set when the provider removes the guest from HA first. HAState is the attribute that adds it again.
	LeavesHA bool
	HAState  Path
}

// Teardown returns what destroying a guest of this type does.
func (t *Type) Teardown() Teardown { return teardowns[t.Provider][t.Kind] }

var teardowns = map[*Provider]map[Kind]Teardown{
	bpg:     {VM: {Purge: "purge_on_destroy"}},
	telmate: {VM: {LeavesHA: true, HAState: "hastate"}, Container: {LeavesHA: true, HAState: "hastate"}},
}
