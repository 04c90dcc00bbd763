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

// Kept is what was set aside before one apply or restore, so that the guests which it harms can be restored.
type Kept struct {
	Version int `json:"version"`
	// ID is that of the apply, which the history may since have dropped.
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	Commit  string    `json:"commit,omitempty"`
	// Workspace and Lineage say which state the entries are from.
	Workspace string      `json:"workspace"`
	Lineage   string      `json:"lineage"`
	Guests    []KeptGuest `json:"guests"`
	// Others holds the entries of what the guests depended on and the apply deleted or changed.
	Others []tfstate.Entry `json:"others,omitempty"`
	// Ties name at least one of the guests. Unread holds the kinds that could not be read.
	Ties   []model.Tie     `json:"ties,omitempty"`
	Unread []model.TieKind `json:"unread,omitempty"`
}

// KeptGuest is one guest as it was.
type KeptGuest struct {
	Name  string        `json:"name"`
	VMID  int           `json:"vmid"`
	Pool  string        `json:"pool,omitempty"`
	Entry tfstate.Entry `json:"entry"`
}

// Keep stores entries for the claim's apply. They hold secrets, and are never pruned: a backup may be restored years later.
func (c *Claim) Keep(kept Kept) error {
	if len(kept.Guests) == 0 {
		return nil
	}
	kept.Version, kept.ID, kept.Started, kept.Commit, kept.Workspace = keptVersion, c.ID, c.Started, c.Commit, c.Workspace
	if _, err := c.Folder.Sub(keptDir); err != nil {
		return err
	}
	if err := writeJSON(c.keptPath(), kept); err != nil {
		return fmt.Errorf("keeping the state entries that a restore needs: %w", err)
	}
	return nil
}

// KeptDir is the folder of the entries that are set aside.
func (f Folder) KeptDir() string { return f.Path(keptDir) }

func (a Apply) keptPath() string { return a.Folder.Path(keptDir, a.ID+".json") }

// Kept returns what was set aside before this apply. It has no guests if the apply harmed none.
func (a Apply) Kept() (Kept, error) {
	kept, err := readKept(a.keptPath())
	if errors.Is(err, fs.ErrNotExist) {
		return Kept{}, nil
	}
	return kept, err
}

// AllKept returns what was set aside, oldest first. What cannot be read is left out, and the error says why.
func (f Folder) AllKept() (all []Kept, err error) {
	files, _ := os.ReadDir(f.Path(keptDir))
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		kept, readErr := readKept(f.Path(keptDir, file.Name()))
		if err = errors.Join(err, readErr); readErr == nil {
			all = append(all, kept)
		}
	}
	return all, err
}

func readKept(path string) (kept Kept, err error) {
	if err = readJSON(path, &kept); kept.Version > keptVersion {
		return Kept{}, newerFormat(path, kept.Version, keptVersion)
	}
	return kept, err
}

func newerFormat(path string, has, reads int) error {
	return fmt.Errorf("%s was written by a newer pvefleet (format %d, and this one reads %d): upgrade pvefleet", path, has, reads)
}

// Ended returns when the apply ended, or when it began if the history no longer has it.
func (k Kept) Ended(f Folder) time.Time {
	if apply, err := f.openApply(k.ID); err == nil && apply.Outcome().Result != Running {
		return apply.Outcome().Ended
	}
	return k.Started
}
