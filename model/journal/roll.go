package journal

import (
	"errors"
	"io/fs"
	"os"
)

// RollStep is the kind of the step that applies a plan in batches.
const RollStep = "roll"

// Pause makes a roll wait before its next batch until the request is withdrawn.
const Pause Request = "pause"

// Roll contains the settings needed to resume a stopped roll. The events show how far it got.
type Roll struct {
	// Size is how many guests may be down at once. Checked is set if there was a
	// check. Its command is not stored, as it may contain a secret.
	Size    int  `json:"size"`
	Checked bool `json:"checked,omitempty"`
	// Replace and Targets are the addresses that the user named when the roll first began.
	Replace []string `json:"replace,omitempty"`
	Targets []string `json:"targets,omitempty"`
	// Owed lists the replacements that a new plan might not include without -replace.
	Owed []string `json:"owed,omitempty"`
	// Awaited lists the guests that had not come back when an earlier roll stopped.
	Awaited []string `json:"awaited,omitempty"`
}

// Withdraw cancels a request. Only a pause can be withdrawn.
func (a Apply) Withdraw(request Request) error {
	if err := os.Remove(a.path(string(request))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
