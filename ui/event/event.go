// Package event contains the messages that the console's screens send each other.
package event

import (
	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/image"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/session"
)

// Fleet is the console's current data. Every screen gets it when it opens and
// whenever it changes. It is shared, so it is read-only.
type Fleet struct {
	// Root is nil while it loads, and when RootErr says why there is none.
	Root    *config.Root
	RootErr error
	// State is nil while it loads, and if it was never read. If StateErr
	// is set too, State is the last one that was read successfully.
	State    *model.State
	StateErr error
	// Live.Err is also set if there is no connection at all.
	Live watching.View
	// Members joins the three.
	Members []model.Member
	// Images reports, by address, which guests were created from an older template.
	Images map[string]image.Verdict
	// Prioritize takes the guests in view, so that their addresses are queried first. It is nil with no cluster.
	Prioritize func(vmids []int)
}

// Started is sent once, when the console has opened.
type Started struct{}

// FilesChanged reloads the root, after a save.
type FilesChanged struct{}

// StateChanged reloads the state and the cluster, after an init or an apply.
type StateChanged struct{}

// Plan starts a new plan in the Plan tab.
type Plan struct {
	// Replace holds the addresses of guests to recreate.
	Replace []string
	Destroy bool
	// Resume continues the last roll, if it has stopped.
	Resume bool
	// Only limits the plan to these guests and their dependencies.
	Only []Target
}

// Target is a guest that a plan is limited to.
type Target struct{ Address, Name string }

// Applying reports that an apply has started or ended.
type Applying struct {
	Running bool
	// BackupOnly is set at the start of a manual backup.
	BackupOnly bool
}

// Changing holds the addresses that the running apply has begun to change.
type Changing struct{ Addresses map[string]bool }

// FilterFleet narrows the Fleet tab.
type FilterFleet struct{ Query string }

// SelectGuest puts the Fleet tab's cursor on the guest with this Terraform address.
type SelectGuest struct{ Address string }

// Reopen restarts the console with another root, other variable files or other credentials.
type Reopen struct{ Session *session.Session }
