package journal

import (
	"encoding/json"
	"errors"
	"io/fs"

	"pvefleet/model"
)

const (
	restoreVersion = 1
	restoreFile    = "restore.json"
)

// RestoreKind is the kind of the step that restores the data.
const RestoreKind = "restore"

// IsRestore reports whether this is a restore.
func (r Record) IsRestore() bool { return r.Has(RestoreKind) }

// Restore is the record of a restore. It contains no secrets. It is rewritten as
// the restore progresses, so that a second run can resume it.
type Restore struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Address string `json:"address"`
	VMID    int    `json:"vmid"`
	Node    string `json:"node"`
	VolID   string `json:"volid"`
	// Replacement is the VMID of the guest that took its place and is deleted, if that differs from VMID.
	Replacement int `json:"replacement,omitempty"`
	// Steps describe the supervisor's steps, in their order.
	Steps []RestoreStep `json:"steps"`
	// OldEntry is set when the guest's kept entry is put back.
	OldEntry bool `json:"old_entry,omitempty"`
	// Asked is set just before the request is sent to Proxmox, Task after the response, and Restored when the task succeeds.
	Asked    bool   `json:"asked,omitempty"`
	Task     string `json:"task,omitempty"`
	Restored bool   `json:"restored,omitempty"`
	// Plan is the review of the final plan. Managed is set when that plan finds the guest in the state and keeps it.
	Plan     json.RawMessage `json:"plan,omitempty"`
	Managed  bool            `json:"managed,omitempty"`
	Findings []model.Finding `json:"findings,omitempty"`
}

func (r Restore) versions() (stored, supported int) { return r.Version, restoreVersion }

// RestoreStep is one step as it was shown to the user.
type RestoreStep struct {
	// Title is a word or two, and Text the rest: "Shut down", "db-01 (121)".
	Title string `json:"title"`
	Text  string `json:"text"`
}

// Restore returns the record of a restore, or nil for any other apply.
func (a Apply) Restore() (*Restore, error) {
	record, err := readVersioned[Restore](a.path(restoreFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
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
