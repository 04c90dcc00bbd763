// Package event holds the messages by which the console's screens learn of each other.
package event

import (
	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/image"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/session"
)

// Fleet is all that the console knows. Every screen gets it when it opens and
// whenever it changes. It is shared, so it is read-only.
type Fleet struct {
	// Root is nil while it loads, and when RootErr says why there is none.
	Root    *config.Root
	RootErr error
	// State is nil while it loads, and when it cannot be read. It is the last
	// one that could be read when StateErr is set too.
	State    *model.State
	StateErr error
	// Live.Err also says why there is no connection at all.
	Live watching.View
	// Members joins the three.
	Members []model.Member
	// Images says, by address, which guests still run an earlier template.
	Images map[string]image.Verdict
	// Prioritize names the guests in view, whose addresses are then asked for first. It is nil with no cluster.
	Prioritize func(vmids []int)
}

// Started is sent once, when the console has opened.
type Started struct{}

// FilesChanged asks for the root to be read again, after a save.
type FilesChanged struct{}

// StateChanged asks for the state and the cluster to be read again, after an init or an apply.
type StateChanged struct{}

// Plan asks the Plan tab for a new plan.
type Plan struct {
	// Replace holds the addresses of guests to recreate.
	Replace []string
	Destroy bool
	// Resume goes on with the last roll, if that has stopped.
	Resume bool
	// Only limits the plan to these guests and what they need.
	Only []Target
}

// Target is a guest that a plan is limited to.
type Target struct{ Address, Name string }

// Applying says that an apply has started or ended.
type Applying struct {
	Running bool
	// BackupOnly is set at the start of backups that were asked for by hand.
	BackupOnly bool
}

// FilterFleet narrows the Fleet tab.
type FilterFleet struct{ Query string }

// SelectGuest puts the Fleet tab's cursor on the guest with this Terraform address.
type SelectGuest struct{ Address string }

// Reopen starts the console afresh on another root, other variable files or other credentials.
type Reopen struct{ Session *session.Session }
