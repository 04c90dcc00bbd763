package provider

import (
	"slices"
	"strings"
)

// Harm is the effect of a non-guest resource's change on guests or data.
type Harm string

// The harms that need consent.
const (
	Deletes Harm = "deletes-data"
	Stops   Harm = "stops"
	// CutsOff takes a network or a datastore away from a running guest.
	CutsOff        Harm = "cuts-off"
	RestartsGuests Harm = "restarts"
)

// The harms that come later, and so get a warning.
const (
	BlocksStart   Harm = "blocks-start"
	EndsBackups   Harm = "ends-backups"
	PrunesBackups Harm = "prunes-backups"
)

// Reach says how to find the guests that depend on a resource, given its name.
type Reach int

// The reaches. With none, no guest is named.
const (
	// ByID takes the name, or each of a list, for a guest's id: "101", "vm:101", "101-0" or "pve1/lxc/101".
	ByID Reach = iota + 1
	ByCephPool
	ByZFSPool
	ByDatastore
	ByBridge
	// ByPort and ByZone lead to guests through the bridges and vnets that are built on the resource.
	ByPort
	ByZone
	// ByGroup leads to guests through the HA resources of a group.
	ByGroup
	ByVolume
	ByMapping
)

// Facility describes a type that is not a guest, and that guests depend on.
type Facility struct {
	// Noun describes what is lost with it. Name and Node are the attributes with its name and, if it has one, its node.
	Noun, Name, Node string
	Reach            Reach
	Hazards          []Hazard
	// Force is the flag without which Proxmox refuses to delete it while guests have disks on it.
	Force string
	// Nodes and Content are the lists that limit a datastore. Priorities is the map of the nodes that HA prefers.
	Nodes, Content, Priorities string
	// Slot, Datastore, Size and MountPath describe the one disk that the resource represents.
	Slot, Datastore, Size, MountPath string
	// On says what it is built on or belongs to: the attribute that holds that name, by the other resource's reach.
	On map[Reach]string
	// Tie is set when it makes a guest a member of something. Pool is then the attribute that names the pool.
	Tie  Tie
	Pool string
}

// Reads reports whether an attribute decides the harm of a change, and so is known to hold no secret. f may be nil.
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

// Tie is something that a guest is a member of.
type Tie int

// The ties.
const (
	HA Tie = iota + 1
	Replication
	PoolMember
)

// Hazard is one way in which a change can cause downtime or data loss. The first one that matches is used.
type Hazard struct {
	Harm Harm
	// Deleted is true for a destroy or a replacement, Removed only for a destroy, and Created for a create or a replacement.
	Deleted, Removed, Created bool
	// Changed is true for an update of one of these attributes, and Lowered for one that lowers a number below it.
	Changed, Lowered string
	// Becomes is true when the change gives an attribute a value. Only limits the hazard to resources that have one,
	// and Unless to those that have not. Each is "attribute=value", with | between alternatives.
	Becomes, Only, Unless string
	// Narrowed is true for the guests that Facility.Nodes or Facility.Content no longer allows.
	Narrowed bool
}

// Teardown says what destroying a guest does about the jobs that name it.
// Proxmox refuses to destroy a guest that is still replicated or under HA.
type Teardown struct {
	// Purge is the flag, on by default, that takes the guest out of backup jobs, HA and replication.
	Purge Path
	// LeavesHA is set when the provider first takes the guest out of HA, and HAState is the attribute that puts it back.
	LeavesHA bool
	HAState  Path
}

// Teardown returns what destroying a guest of this type does.
func (t *Type) Teardown() Teardown { return teardowns[t.Provider][t.Kind] }

var teardowns = map[*Provider]map[Kind]Teardown{
	bpg:     {VM: {Purge: "purge_on_destroy"}},
	telmate: {VM: {LeavesHA: true, HAState: "hastate"}, Container: {LeavesHA: true, HAState: "hastate"}},
}
