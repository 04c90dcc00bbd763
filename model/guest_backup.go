package model

import (
	"fmt"
	"time"
)

// BackupState is how far one guest's backup has come.
type BackupState string

// The states, as written in the journal.
const (
	BackupPlanned BackupState = "planned"
	// BackupQueued waits for another backup on its node.
	BackupQueued  BackupState = "queued"
	BackupRunning BackupState = "running"
	// BackupDone means that the storage lists it.
	BackupDone    BackupState = "done"
	BackupFailed  BackupState = "failed"
	BackupStopped BackupState = "stopped"
	// BackupUnfollowed is a backup whose end was not seen, so it may still be running.
	BackupUnfollowed BackupState = "unfollowed"
)

// GuestBackup is one guest's backup, from the choice of its storage to its end.
type GuestBackup struct {
	Name    string `json:"name"`
	VMID    int    `json:"vmid"`
	Node    string `json:"node"`
	Storage string `json:"storage"`
	// AtMost is the size of the disks that it holds.
	AtMost Size        `json:"at_most"`
	State  BackupState `json:"state"`
	// Percent stays 0 for a container, whose log has none.
	Percent int `json:"percent,omitempty"`
	// Unreachable is set while the cluster does not respond.
	Unreachable bool      `json:"unreachable,omitempty"`
	Task        string    `json:"task,omitempty"`
	Started     time.Time `json:"started,omitzero"`
	Ended       time.Time `json:"ended,omitzero"`
	Error       string    `json:"error,omitempty"`

	// These are what the storage lists.
	VolID     string    `json:"volid,omitempty"`
	Created   time.Time `json:"created,omitzero"`
	Size      Size      `json:"size,omitempty"`
	Protected bool      `json:"protected,omitempty"`
}

// Underway reports whether the backup has begun and not ended.
func (b GuestBackup) Underway() bool { return b.State == BackupQueued || b.State == BackupRunning }

// Status describes the backup's progress in a few words.
func (b GuestBackup) Status() string {
	switch {
	case b.State == BackupDone:
		return "backed up to " + b.VolID
	case b.State == BackupFailed:
		return "backup failed"
	case b.State == BackupStopped:
		return "backup stopped"
	case b.State == BackupUnfollowed:
		return "backup may still be running"
	case b.Unreachable:
		return "waiting for the cluster to respond again"
	case b.State == BackupQueued:
		return "waiting for another backup on " + b.Node
	case b.State == BackupRunning && b.Percent > 0:
		return fmt.Sprintf("backing up to %s, %d%%", b.Storage, b.Percent)
	case b.State == BackupRunning:
		return "backing up to " + b.Storage
	}
	return "to back up to " + b.Storage
}
