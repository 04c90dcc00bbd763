package journal

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"pvefleet/model"
)

const (
	restoreVersion = 1
	restoreFile    = "restore.json"
)

// RestoreKind is the kind of the step that brings the data back.
const RestoreKind = "restore"

// IsRestore reports whether the record is that of a restore.
func (r Record) IsRestore() bool { return slices.Contains(strings.Fields(r.Steps), RestoreKind) }

// Restore is the record of an apply that brings a guest back. It holds no secret.
// It is written again as the restore goes on, so that a second run knows how far the first came.
type Restore struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Address string `json:"address"`
	VMID    int    `json:"vmid"`
	Node    string `json:"node"`
	VolID   string `json:"volid"`
	// Steps describe the supervisor's steps, in their order.
	Steps []RestoreStep `json:"steps"`
	// OldEntry is set when the guest's kept entry is put back.
	OldEntry bool `json:"old_entry,omitempty"`
	// Asked is set just before Proxmox is asked, Task once it has answered, and Restored once the data is back.
	Asked    bool   `json:"asked,omitempty"`
	Task     string `json:"task,omitempty"`
	Restored bool   `json:"restored,omitempty"`
	// Plan is the review of the last plan. Managed is set when that finds the guest in the state, and keeps it.
	Plan     json.RawMessage `json:"plan,omitempty"`
	Managed  bool            `json:"managed,omitempty"`
	Findings []model.Finding `json:"findings,omitempty"`
}

// RestoreStep is one step as the user agreed to it.
type RestoreStep struct {
	// Title is a word or two, and Text the rest: "Shut down", "db-01 (121)".
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Restore returns the record of a restore, or nil for any other apply.
func (a Apply) Restore() (*Restore, error) {
	var record Restore
	switch err := readJSON(a.path(restoreFile), &record); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case record.Version > restoreVersion:
		return nil, newerFormat(a.path(restoreFile), record.Version, restoreVersion)
	case err != nil:
		return nil, err
	}
	return &record, nil
}

// WriteRestore replaces the record of the claim's restore.
func (c *Claim) WriteRestore(record Restore) error {
	record.Version = restoreVersion
	return writeJSON(c.path(restoreFile), record)
}
