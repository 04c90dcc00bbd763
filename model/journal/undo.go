package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/google/renameio/v2"
)

const (
	undoVersion = 1
	undoFile    = "undo.json"
	// The oldest edits go when there are more than maxEdits, or when they pass maxUndoBytes.
	maxEdits     = 200
	maxUndoBytes = 8 << 20
)

// ErrUndoDamaged says that the undo journal cannot be read by any version.
var ErrUndoDamaged = errors.New("is damaged")

// Edit is what is remembered of one saved edit, to take it back.
type Edit struct {
	Time time.Time `json:"time"`
	// Kind is the operation, such as "set" or "rename". Details holds what undoing that kind needs to know.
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

// EditLock returns the path of the file that is locked while an edit is saved.
func (f Folder) EditLock() string { return f.Path("edit.lock") }

// Edits returns the edits that can be undone, the oldest first.
func (f Folder) Edits() ([]Edit, error) {
	path := f.Path(undoFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the undo journal: %w", err)
	}
	var document undoDocument
	err = json.Unmarshal(content, &document)
	if document.Version > undoVersion {
		return nil, fmt.Errorf("the undo journal %s has format %d, and this pvefleet knows format %d: upgrade pvefleet, or move that file away", path, document.Version, undoVersion)
	}
	edits := make([]Edit, len(document.Edits))
	for i := 0; err == nil && i < len(edits); i++ {
		err = json.Unmarshal(document.Edits[i], &edits[i])
	}
	if err != nil {
		return nil, fmt.Errorf("the undo journal %s %w (%w): earlier edits cannot be undone, and the next edit starts a new journal", path, ErrUndoDamaged, err)
	}
	return edits, nil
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
	content, err := json.Marshal(undoDocument{Version: undoVersion, Edits: kept[first:]})
	if err == nil {
		err = renameio.WriteFile(f.Path(undoFile), content, 0o600, renameio.WithTempDir(string(f)))
	}
	if err != nil {
		return fmt.Errorf("writing the undo journal: %w", err)
	}
	return nil
}
