package journal

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

var errLocked = errors.New("locked by another process")

// Claim is the exclusive right to apply to a root. It consists of locks on two open files. The process
// that runs the apply inherits them, so they are released however that process exits.
type Claim struct {
	Apply
	// RootLock blocks other applies.
	RootLock *os.File
	// Log receives the events. Its lock shows followers that the apply is still running.
	Log *os.File
}

// write saves the record last, because the record makes the apply visible.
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

// Close closes this process's copies of the locks.
func (c *Claim) Close() {
	c.RootLock.Close()
	c.Log.Close()
}

// Abandon deletes the record of an apply that never started.
func (c *Claim) Abandon() {
	c.releaseReserves()
	_ = os.RemoveAll(c.path())
	c.Close()
}

// Release is called after the attempt to pass the claim to a detached process, with that
// attempt's error. It abandons the apply if there is one, and otherwise returns the apply.
func (c *Claim) Release(startErr error) (Apply, error) {
	if startErr != nil {
		c.Abandon()
		return Apply{}, startErr
	}
	c.Close()
	return c.Apply, nil
}

// lockFile calls flock directly. The libraries unlock on close, which would also release a child's lock.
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
