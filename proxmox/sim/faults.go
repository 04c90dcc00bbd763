package sim

import (
	"encoding/json"
	"slices"
	"time"

	"pvefleet/model"
)

// Faults lists the ways in which the cluster can be slow, odd or broken.
// The zero value is a healthy Proxmox VE 9 where everything happens immediately.
type Faults struct {
	// Latency delays every reply.
	Latency time.Duration
	// Outage drops every connection unanswered. Stall keeps it open and never answers.
	Outage, Stall bool
	// OfflineNodes answer 595. With two of them, quorum is lost.
	OfflineNodes []string
	// PVE8 changes the version and the privileges of the guest agent.
	PVE8 bool
	// NumericMemory reports a VM's memory as a number, as Proxmox VE did before 8.1.
	NumericMemory bool

	// Unauthorized answers 401 to all credentials. A real cluster delays each 401 by 3 s.
	Unauthorized      bool
	UnauthorizedDelay time.Duration
	// NoPrivileges is a fresh token that has no ACL entry.
	NoPrivileges      bool
	MissingPrivileges []string
	// HiddenGuests are those on which the caller has no privilege.
	HiddenGuests []int
	SSHRefused   bool

	// After a start, an agent is silent for AgentSilentFor, then has only link-local addresses for LinkLocalFor.
	AgentSilentFor, LinkLocalFor time.Duration
	// Agents sets the behaviour of some agents, and AllAgents that of the rest.
	Agents    map[int]Agent
	AllAgents Agent
	// AgentReplies replaces the "data" of a running guest's interface list.
	AgentReplies map[int]json.RawMessage
	// CloudInitFor is how long cloud-init runs after a start. CloudInitErrors makes it fail in some guests.
	CloudInitFor    time.Duration
	CloudInitErrors map[int]string
	// FullGuests have no room left on their root file system.
	FullGuests []int
	// BridgeVLANs limits the VLANs that the bridges carry, such as "2-100".
	BridgeVLANs string
	// ConsoleRefusesTokens is a node from before qemu-server 9.1.7, whose consoles accept only a user's ticket.
	ConsoleRefusesTokens bool

	// CloneTime is how long a clone takes, and TaskTime how long every other task does.
	CloneTime, TaskTime time.Duration
	// HoldClones keeps clones running until it is switched off.
	HoldClones bool
	// FailStart lists the guests whose start task fails.
	FailStart []int
	// IgnoreShutdown lists the guests that do not power off when they are asked to.
	IgnoreShutdown []int
	// HoldSnapshots keeps the tasks that create, roll back and delete snapshots running until it is switched off.
	HoldSnapshots bool
	// HoldBackups and HoldRestores keep those tasks running, half done, until they are switched off.
	HoldBackups, HoldRestores bool
	// FailBackup and FailRestore list the guests for which those tasks fail half-way.
	FailBackup, FailRestore []int
	// FullStorages have no room left, and UnreadableStorages fail to list their content.
	FullStorages, UnreadableStorages []string
	// LoseReplies carries out the writes whose "METHOD /path" contains the text, and drops the connection instead of answering.
	LoseReplies string
	// BeforeReply is called with the "METHOD /path" of each request that has been carried out. The reply waits for it.
	BeforeReply func(request string)
	// TasksUnreadable makes the nodes' task lists answer 500. A task's own status still works.
	TasksUnreadable bool

	// StatisticsLag is how long a new guest is listed with no name and the status "unknown".
	StatisticsLag time.Duration
	// OddRecords are added to the resource list as they are.
	OddRecords []json.RawMessage
	// StorageContent replaces the content types that a datastore allows.
	StorageContent map[string][]string
	// StorageTypes replaces the type of a datastore, as with "zfspool".
	StorageTypes map[string]string
	// UpstreamSize is the size of the file behind every URL, if not the usual 600 MiB.
	UpstreamSize model.Size
	// UpstreamGone makes every URL answer 404.
	UpstreamGone bool
}

// SetFaults replaces the faults. The cluster keeps the maps and slices, so do not change them afterwards.
func (c *Cluster) SetFaults(faults Faults) {
	defer c.lock()()
	c.faults = faults
}

// ChangeFaults switches some faults and leaves the others. The function must not call the cluster.
func (c *Cluster) ChangeFaults(change func(*Faults)) {
	defer c.lock()()
	change(&c.faults)
}

func (c *Cluster) online(node string) bool {
	return !slices.Contains(c.faults.OfflineNodes, node)
}

func (c *Cluster) quorate() bool {
	return len(c.faults.OfflineNodes)*2 < len(nodeNames)
}
