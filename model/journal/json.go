package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

var (
	errDamaged     = errors.New("is damaged")
	errNewerFormat = errors.New("was written by a newer pvefleet")
)

func damaged(path string, cause error) error { return fmt.Errorf("%s %w: %w", path, errDamaged, cause) }

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return damaged(path, err)
	}
	return nil
}

// versioned is a stored document that records its format version.
type versioned interface {
	// versions returns the version in the document and the newest one that this release can read.
	versions() (stored, supported int)
}

// readVersioned returns the zero document with any error. A newer format takes
// precedence over a decoding error, so that such a file is never treated as damaged.
func readVersioned[T versioned](path string) (T, error) {
	var document, none T
	err := readJSON(path, &document)
	if stored, supported := document.versions(); stored > supported {
		err = fmt.Errorf("%s %w (format %d, and this one reads %d): upgrade pvefleet", path, errNewerFormat, stored, supported)
	}
	if err != nil {
		return none, err
	}
	return document, nil
}

// writeJSON replaces the file atomically. The temporary file stays in the same private folder.
func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
