package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"pvefleet/model/paths"

	"github.com/google/renameio/v2"
)

// ErrChanged means that a file changed on disk after it was read for the edit.
var ErrChanged = errors.New("was changed by something else")

// FileChange is one file's content before and after an edit. Nil means that the file does not exist.
type FileChange struct {
	// File is relative to the root.
	File          string
	Before, After []byte
	// Private makes a new file readable only by its owner.
	Private bool
}

// stagedFile is a change whose new content is in a temporary file next to its target.
type stagedFile struct {
	FileChange
	target  string
	mode    fs.FileMode
	staging string
	pending *renameio.PendingFile
}

// Save writes all of the changes under dir, or none. A file keeps its mode and
// owner, and a symbolic link keeps pointing at it.
func Save(dir string, changes []FileChange) error {
	files := make([]*stagedFile, len(changes))
	for i, change := range changes {
		files[i] = &stagedFile{FileChange: change, target: change.Path(dir), mode: 0o644}
		if change.Private {
			files[i].mode = 0o600
		}
		defer files[i].discard()
		if err := files[i].stage(change.After); err != nil {
			return fmt.Errorf("cannot write %s, so nothing was saved: %w", change.File, err)
		}
	}
	// Compare the files last, to keep the window for a concurrent edit small.
	for _, file := range files {
		if err := file.verify(); err != nil {
			return err
		}
	}
	return commit(files)
}

// Path returns where the file is, for a root in dir.
func (c FileChange) Path(dir string) string { return paths.In(dir, c.File) }

func commit(files []*stagedFile) error {
	for i, file := range files {
		err := file.replace()
		if err == nil {
			continue
		}
		for _, done := range files[:i] {
			undoErr := done.stage(done.Before)
			if undoErr == nil {
				undoErr = done.replace()
			}
			if undoErr != nil {
				return fmt.Errorf("cannot write %s (%w), and %s could not be restored (%w): check both files", file.File, err, done.File, undoErr)
			}
		}
		return fmt.Errorf("cannot write %s, so nothing was saved: %w", file.File, err)
	}
	return nil
}

func (f *stagedFile) stage(content []byte) error {
	f.discard()
	// When deleting a link, keep its target, which others may use.
	if target, err := filepath.EvalSymlinks(f.target); err == nil && f.After != nil {
		f.target = target
	}
	info, statErr := os.Stat(f.target)
	if statErr == nil {
		f.mode = info.Mode().Perm()
	}
	if content == nil {
		return nil
	}
	var err error
	if f.staging, err = newStaging(filepath.Dir(f.target)); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(f.target,
		renameio.WithTempDir(f.staging), renameio.WithPermissions(f.mode), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	f.pending = pending
	if statErr == nil {
		// Only root can change the owner. Anyone can keep the group, so that others can still edit the file.
		owner := info.Sys().(*syscall.Stat_t)
		_ = pending.Chown(-1, int(owner.Gid))
		_ = pending.Chown(int(owner.Uid), -1)
	}
	if _, err := pending.Write(content); err != nil {
		return err
	}
	return pending.Sync()
}

func (f *stagedFile) verify() error {
	current, err := os.ReadFile(f.target)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return fmt.Errorf("cannot read %s, so nothing was saved: %w", f.File, err)
	}
	if missing != (f.Before == nil) || !bytes.Equal(current, f.Before) {
		return fmt.Errorf("%s %w since it was read, so nothing was saved: make the edit again", f.File, ErrChanged)
	}
	return nil
}

func (f *stagedFile) replace() error {
	if f.pending == nil {
		return os.Remove(f.target)
	}
	return f.pending.CloseAtomicallyReplace()
}

func (f *stagedFile) discard() {
	if f.pending != nil {
		_ = f.pending.Cleanup()
	}
	if f.staging != "" {
		removeStaging(f.staging)
	}
	f.pending, f.staging = nil, ""
}
