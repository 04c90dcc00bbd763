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

// A running apply creates files with these names and sizes to reserve space in case the disk fills up.
const (
	logReserve         = "events.reserved"
	outcomeReserve     = "outcome.reserved"
	logReserveSize     = 256 << 10
	outcomeReserveSize = 4 << 10
	// minFreeInodes covers an apply's own files, and Terraform's state, backup and lock.
	minFreeInodes = 16
)

func (f Folder) stateReserve() string { return f.Path(copiesDir, "reserved") }

// CheckRoom returns an error unless dir's file system has this much free space. One that reports no size passes.
func CheckRoom(dir string, needed model.Size) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return nil
	}
	if free := model.Size(disk.Bavail) * model.Size(disk.Bsize); free < needed {
		return fmt.Errorf("the disk with %s has %s free, and needs %s", dir, free, needed)
	}
	if disk.Files > 0 && disk.Ffree < minFreeInodes {
		return fmt.Errorf("the disk with %s has no inodes left for new files", dir)
	}
	return nil
}

// Reserve reserves space for a state of this size, the log and the outcome until the apply ends. It is best effort.
func (c *Claim) Reserve(state model.Size) {
	_, _ = c.Folder.Sub(copiesDir)
	allocate(c.path(outcomeReserve), outcomeReserveSize)
	allocate(c.Folder.stateReserve(), int64(state))
	allocate(c.path(logReserve), logReserveSize)
}

// allocate writes random bytes, because zeros use no space on a compressed file system.
func allocate(path string, size int64) {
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

// writeOver overwrites a reserve file in place, reusing its blocks, and renames it to path.
func writeOver(reserve, path string, content []byte) error {
	file, err := os.OpenFile(reserve, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, bytes.NewReader(content))
	if err := errors.Join(err, file.Truncate(size), file.Sync(), file.Close()); err != nil {
		// A partial state is useless and contains secrets.
		return errors.Join(err, os.Remove(reserve))
	}
	return os.Rename(reserve, path)
}
