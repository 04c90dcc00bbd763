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

// newStaging creates a private folder in dir for new content. Git ignores the folder, so a killed save cannot leave a copy
// of a password that is later committed.
func newStaging(dir string) (string, error) {
	staging, err := os.MkdirTemp(dir, stagingPrefix)
	if err != nil {
		return "", err
	}
	return staging, os.WriteFile(filepath.Join(staging, ignoreFile), []byte("*\n"), 0o600)
}

// removeStaging deletes the ignore file last, so that a file that cannot be deleted stays ignored.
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

// removeStaleStaging deletes what killed saves left in a folder. The caller holds its lock.
func removeStaleStaging(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), stagingPrefix) {
			removeStaging(filepath.Join(dir, entry.Name()))
		}
	}
}
