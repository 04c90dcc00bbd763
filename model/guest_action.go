package model

import (
	"regexp"
	"strings"
	"time"
)

// PowerAction changes whether a guest runs.
type PowerAction string

// The power actions. Stop cuts the power.
const (
	PowerStart    PowerAction = "start"
	PowerShutdown PowerAction = "shutdown"
	PowerStop     PowerAction = "stop"
	PowerReboot   PowerAction = "reboot"
)

// PowerRequest is a power action on one guest.
type PowerRequest struct {
	Guest  LiveGuest
	Action PowerAction
	// Timeout is how long a shutdown or a reboot waits for the guest to power off. Zero leaves that to Proxmox.
	Timeout time.Duration
	// Overrule lets a stop abort a shutdown that hangs. Proxmox refuses it under HA.
	Overrule bool
}

// UnderHA reports whether the HA manager decides if the guest runs.
func (g LiveGuest) UnderHA() bool { return g.HAState != "" && g.HAState != "ignored" }

// GuestSnapshot is one snapshot of a guest.
type GuestSnapshot struct {
	Name, Parent, Description string
	Taken                     time.Time
	// Memory is set when it holds a VM's RAM, so that a rollback resumes the VM.
	Memory bool
	// Incomplete is set while it is being created or deleted, and after that has failed.
	Incomplete bool
	// Current marks the snapshot that the guest's present state comes from.
	Current bool
}

var snapshotName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_-]{1,39}$`)

// CheckSnapshotName says why Proxmox would refuse a new snapshot of this name.
func CheckSnapshotName(name string) error {
	switch {
	case !snapshotName.MatchString(name):
		return Errorf(ErrUsage, "%q is not a snapshot name: use 2 to 40 letters, digits, - and _, with a letter first", name)
	case name == "current" || name == "vzdump" || strings.EqualFold(name, "pending"):
		return Errorf(ErrUsage, "Proxmox reserves the snapshot name %q: choose another", name)
	}
	return nil
}
