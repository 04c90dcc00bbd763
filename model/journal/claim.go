package journal

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

var errLocked = errors.New("locked by another process")

// Claim is the sole right to apply to a root. It lies in the locks on two open
// files, which pass to the process that runs the apply and end with it, however it ends.
type Claim struct {
	Apply
	// RootLock keeps other applies out.
	RootLock *os.File
	// Log takes the events, and its lock tells followers that the apply is alive.
	Log *os.File
}

// write puts the record last, as that is what makes the apply visible.
func (c *Claim) write(reviewed Reviewed) (err error) {
	if _, err := c.Folder.Sub(appliesDir, c.ID); err != nil {
		return err
	}
	if c.Log, err = lockFile(c.path(eventsFile)); err != nil {
		return err
	}
	if err := writeJSON(c.path(reviewedFile), reviewed); err != nil {
		return err
	}
	return writeJSON(c.path(recordFile), c.Record)
}

// Close gives up this process's share of the locks.
func (c *Claim) Close() {
	c.RootLock.Close()
	c.Log.Close()
}

// Abandon forgets an apply that never started.
func (c *Claim) Abandon() {
	c.releaseReserves()
	_ = os.RemoveAll(c.path())
	c.Close()
}

// lockFile uses flock itself, as the libraries unlock on close, which would take the lock from a child too.
func lockFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return file, nil
}

func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
