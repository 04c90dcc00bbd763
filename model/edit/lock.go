package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// lockWait is how long a save waits for another one.
const lockWait = 30 * time.Second

// Lock keeps other pvefleet processes from saving until unlock is called.
func Lock(path string) (unlock func(), err error) { return acquire(flock.New(path)) }

func acquire(lock *flock.Flock) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, fmt.Errorf("cannot lock %s, so nothing was saved; try again when any other pvefleet has finished: %w", lock.Path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// LockFolders locks the folders that contain the files of the root in dir, following symbolic links. All users and roots
// that share a file get the same lock, and no lock file is left in the repository.
func LockFolders(dir string, files []string) (unlock func(), err error) {
	var held []func()
	unlock = func() {
		for _, release := range held {
			release()
		}
	}
	for _, folder := range foldersOf(dir, files) {
		release, err := acquire(flock.New(folder, flock.SetFlag(os.O_RDONLY)))
		if errors.Is(err, fs.ErrPermission) {
			// A key or a certificate may be read from a folder that cannot be opened.
			continue
		}
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, release)
		removeStaleStaging(folder)
	}
	return unlock, nil
}

// foldersOf sorts the folders, so that two saves cannot deadlock.
func foldersOf(dir string, files []string) (folders []string) {
	for _, file := range files {
		path := FileChange{File: file}.Path(dir)
		if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			folders = append(folders, folder)
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			folders = append(folders, filepath.Dir(target))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
