package model

// TieKind names something that Proxmox can drop a guest from when it is destroyed, and that no restore puts back.
type TieKind string

// The kinds of tie.
const (
	TieBackupJob   TieKind = "backup-job"
	TieHA          TieKind = "ha"
	TieHARule      TieKind = "ha-rule"
	TieReplication TieKind = "replication"
	TieACL         TieKind = "acl"
)

// TieKinds lists every kind of tie.
func TieKinds() []TieKind { return []TieKind{TieBackupJob, TieHA, TieHARule, TieReplication, TieACL} }

// Tie is a backup job, an HA resource or rule, a replication job or an ACL entry that names guests by their VMIDs.
type Tie struct {
	Kind  TieKind `json:"kind"`
	ID    string  `json:"id"`
	VMIDs []int   `json:"vmids"`
	// Settings use the names that Proxmox's commands take.
	Settings map[string]string `json:"settings,omitempty"`
}

// Ties is what was read of the cluster's jobs, HA settings, ACLs and pools.
type Ties struct {
	All []Tie
	// Unread contains the kinds that could not be read.
	Unread []TieKind
	// Pools is nil when they could not be read.
	Pools []string
}
