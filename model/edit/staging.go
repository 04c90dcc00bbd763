package edit

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	stagingPrefix = ".pvefleet-save-"
	ignoreFile    = ".gitignore"
)

// newStaging makes a private folder in dir where new content waits. Git ignores all of it, so a save
// that is killed leaves no copy of a password to be committed.
func newStaging(dir string) (string, error) {
	staging, err := os.MkdirTemp(dir, stagingPrefix)
	if err != nil {
		return "", err
	}
	return staging, os.WriteFile(filepath.Join(staging, ignoreFile), []byte("*\n"), 0o600)
}

// removeStaging deletes the ignore file last. What cannot be deleted stays ignored.
func removeStaging(staging string) {
	entries, _ := os.ReadDir(staging)
	for _, entry := range entries {
		if entry.Name() != ignoreFile && os.Remove(filepath.Join(staging, entry.Name())) != nil {
			return
		}
	}
	_ = os.Remove(filepath.Join(staging, ignoreFile))
	_ = os.Remove(staging)
}

// sweepStaging deletes what killed saves left in a folder. The caller holds its lock.
func sweepStaging(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), stagingPrefix) {
			removeStaging(filepath.Join(dir, entry.Name()))
		}
	}
}
