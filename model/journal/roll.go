package journal

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// RollStep is the kind of the step that applies a plan in batches.
const RollStep = "roll"

// Pause holds a roll before its next batch, until it is withdrawn.
const Pause Request = "pause"

// Roll is what it takes to go on with a roll that has stopped. The events say how far it came.
type Roll struct {
	// Size is how many guests may be down at once, and Checked whether they had a check to pass. The command may hold a secret.
	Size    int  `json:"size"`
	Checked bool `json:"checked,omitempty"`
	// Replace and Targets are the addresses that the user named when the roll first began.
	Replace []string `json:"replace,omitempty"`
	Targets []string `json:"targets,omitempty"`
	// Owed holds the replacements that a new plan might not show unless they are asked for.
	Owed []string `json:"owed,omitempty"`
	// Awaited holds the guests that an earlier roll never saw come back.
	Awaited []string `json:"awaited,omitempty"`
}

// Has reports whether the record's steps hold one of this kind.
func (r Record) Has(kind string) bool { return slices.Contains(strings.Fields(r.Steps), kind) }

// Withdraw takes a request back. Only a pause can be.
func (a Apply) Withdraw(request Request) error {
	if err := os.Remove(a.path(string(request))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
