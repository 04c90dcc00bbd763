package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"pvefleet/model"
)

const (
	undoVersion = 1
	undoFile    = "undo.json"
	// The oldest edits are dropped when there are more than maxEdits or they exceed maxUndoBytes.
	maxEdits     = 200
	maxUndoBytes = 8 << 20
)

// ErrUndoDamaged means that the undo journal cannot be read by any version.
var ErrUndoDamaged = errors.New("is damaged")

// Edit is the undo record of one saved edit.
type Edit struct {
	Time time.Time `json:"time"`
	// Kind is the operation, such as "set" or "rename". Details has the extra data needed to undo that kind.
	Kind    string            `json:"kind"`
	Details map[string]string `json:"details,omitempty"`
	Summary string            `json:"summary"`
	// Guests holds the addresses of the guests that the edit changed.
	Guests []string   `json:"guests"`
	Files  []Reversal `json:"files"`
}

type undoDocument struct {
	Version int               `json:"version"`
	Edits   []json.RawMessage `json:"edits"`
}

func (d undoDocument) versions() (stored, supported int) { return d.Version, undoVersion }

// EditLock returns the path of the file that is locked while an edit is saved.
func (f Folder) EditLock() string { return f.Path("edit.lock") }

// Edits returns the edits that can be undone, the oldest first.
func (f Folder) Edits() ([]Edit, error) {
	path := f.Path(undoFile)
	document, err := readVersioned[undoDocument](path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, errDamaged):
		return nil, undoDamaged(err)
	case errors.Is(err, errNewerFormat):
		return nil, fmt.Errorf("the undo journal %w, or move that file away", err)
	case err != nil:
		return nil, fmt.Errorf("reading the undo journal: %w", err)
	}
	edits := make([]Edit, len(document.Edits))
	for i, encoded := range document.Edits {
		if err := json.Unmarshal(encoded, &edits[i]); err != nil {
			return nil, undoDamaged(damaged(path, err))
		}
	}
	return edits, nil
}

func undoDamaged(err error) error {
	return model.Errorf(ErrUndoDamaged, "the undo journal %w. Earlier edits cannot be undone, and the next edit starts a new journal", err)
}

// SetEditsAside renames a damaged undo journal, so that a new one can start.
func (f Folder) SetEditsAside() error {
	return os.Rename(f.Path(undoFile), f.Path(undoFile+".damaged"))
}

// WriteEdits replaces the undo journal with the newest of these edits. The caller holds EditLock.
func (f Folder) WriteEdits(edits []Edit) error {
	kept := make([]json.RawMessage, len(edits))
	first, size := len(edits), 0
	for first > 0 && len(edits)-first < maxEdits && size < maxUndoBytes {
		first--
		encoded, err := json.Marshal(edits[first])
		if err != nil {
			return fmt.Errorf("encoding the undo journal: %w", err)
		}
		kept[first], size = encoded, size+len(encoded)
	}
	if err := writeJSON(f.Path(undoFile), undoDocument{Version: undoVersion, Edits: kept[first:]}); err != nil {
		return fmt.Errorf("writing the undo journal: %w", err)
	}
	return nil
}
