package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"pvefleet/model"
	"pvefleet/model/tfstate"
)

const (
	keptVersion = 1
	keptDir     = "kept-entries"
)

// Kept contains the state entries saved before an apply or restore, so that guests that lose data can be restored.
type Kept struct {
	Version int `json:"version"`
	// ID is the apply's id. The apply itself may have been pruned from the history.
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Commit  string    `json:"commit,omitempty"`
	// Workspace and Lineage identify the state that the entries come from.
	Workspace string      `json:"workspace"`
	Lineage   string      `json:"lineage"`
	Guests    []KeptGuest `json:"guests"`
	// Others has the entries of the guests' dependencies that the apply deleted or changed.
	Others []tfstate.Entry `json:"others,omitempty"`
	// Ties are the backup jobs, HA resources and replication jobs of these guests. Unread lists the kinds that could not be read.
	Ties   []model.Tie     `json:"ties,omitempty"`
	Unread []model.TieKind `json:"unread,omitempty"`
}

func (k Kept) versions() (stored, supported int) { return k.Version, keptVersion }

// KeptGuest is one guest as it was before the apply.
type KeptGuest struct {
	Name  string        `json:"name"`
	VMID  int           `json:"vmid"`
	Pool  string        `json:"pool,omitempty"`
	Entry tfstate.Entry `json:"entry"`
}

// Keep stores entries for the claim's apply. They contain secrets and are never pruned: a backup may be restored years later.
func (c *Claim) Keep(kept Kept) error {
	if len(kept.Guests) == 0 {
		return nil
	}
	kept.Version, kept.ID, kept.Started, kept.Commit, kept.Workspace = keptVersion, c.ID, c.Started, c.Commit, c.Workspace
	if _, err := c.Folder.Sub(keptDir); err != nil {
		return err
	}
	if err := writeJSON(c.keptPath(), kept); err != nil {
		return fmt.Errorf("saving the state entries that a restore needs: %w", err)
	}
	return nil
}

// KeptDir returns the folder of the saved state entries.
func (f Folder) KeptDir() string { return f.Path(keptDir) }

func (a Apply) keptPath() string { return a.Folder.Path(keptDir, a.ID+".json") }

// Kept returns the entries saved before this apply. It has no guests if none lost data.
func (a Apply) Kept() (Kept, error) {
	kept, err := readVersioned[Kept](a.keptPath())
	if errors.Is(err, fs.ErrNotExist) {
		return Kept{}, nil
	}
	return kept, err
}

// AllKept returns all saved entries, oldest first. It skips unreadable files and reports them in the error.
func (f Folder) AllKept() (all []Kept, err error) {
	files, _ := os.ReadDir(f.Path(keptDir))
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		kept, readErr := readVersioned[Kept](f.Path(keptDir, file.Name()))
		if err = errors.Join(err, readErr); readErr == nil {
			all = append(all, kept)
		}
	}
	return all, err
}

// Ended returns when the apply ended, or when it began if the history no longer has it.
func (k Kept) Ended(f Folder) time.Time {
	if apply, err := f.openApply(k.ID); err == nil && apply.Outcome().Result != Running {
		return apply.Outcome().Ended
	}
	return k.Started
}
