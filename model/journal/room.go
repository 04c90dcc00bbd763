package journal

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"pvefleet/model"
)

// An apply holds files of these names and sizes while it runs, so that a disk which fills cannot take their room.
const (
	logReserve     = "events.reserved"
	outcomeReserve = "outcome.reserved"
	logRoom        = 256 << 10
	outcomeRoom    = 4 << 10
	// fewestInodes covers an apply's own files, and Terraform's state, backup and lock.
	fewestInodes = 16
)

func (f Folder) stateReserve() string { return f.Path(copiesDir, "reserved") }

// CheckRoom returns an error unless the disk that holds dir has this much room. A disk that does not tell passes.
func CheckRoom(dir string, needed model.Size) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return nil
	}
	if free := model.Size(disk.Bavail) * model.Size(disk.Bsize); free < needed {
		return fmt.Errorf("the disk with %s has %s free, and needs %s", dir, free, needed)
	}
	if disk.Files > 0 && disk.Ffree < fewestInodes {
		return fmt.Errorf("the disk with %s has no inodes left for new files", dir)
	}
	return nil
}

// Reserve keeps room for a state of this size, the log and the outcome until the apply ends. It takes what it can get.
func (c *Claim) Reserve(state model.Size) {
	_, _ = c.Folder.Sub(copiesDir)
	occupy(c.path(outcomeReserve), outcomeRoom)
	occupy(c.Folder.stateReserve(), int64(state))
	occupy(c.path(logReserve), logRoom)
}

// occupy writes random bytes, since zeros take no room on a file system that compresses.
func occupy(path string, size int64) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	if _, err := io.CopyN(file, rand.Reader, size); err != nil {
		_ = os.Remove(path)
	}
}

func (a Apply) releaseReserves() {
	for _, path := range []string{a.Folder.stateReserve(), a.path(logReserve), a.path(outcomeReserve)} {
		_ = os.Remove(path)
	}
}

// writeOver makes a file from a reserve, in the blocks that it already has.
func writeOver(reserve, path string, content []byte) error {
	file, err := os.OpenFile(reserve, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, bytes.NewReader(content))
	if err := errors.Join(err, file.Truncate(size), file.Sync(), file.Close()); err != nil {
		// Half a state is of no use, and holds secrets.
		return errors.Join(err, os.Remove(reserve))
	}
	return os.Rename(reserve, path)
}
