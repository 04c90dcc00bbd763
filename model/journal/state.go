package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/google/renameio/v2"
)

const (
	copiesDir     = "state-copies"
	recoveredFile = "recovered"
	// statePipe is a named pipe, which needs no disk space. It exists only while a state is held in memory.
	statePipe = "state.pipe"
)

func copyName(reason string) string {
	return time.Now().UTC().Format("20060102-150405.000") + "-" + reason + ".tfstate"
}

// KeepState stores a copy of a state file and returns its path, or "" with an error. Copies are never pruned.
func (f Folder) KeepState(reason string, state []byte) (string, error) {
	dir, err := f.Sub(copiesDir)
	path := filepath.Join(dir, copyName(reason))
	if err == nil {
		err = renameio.WriteFile(path, state, 0o600)
	}
	if err != nil {
		return "", err
	}
	return path, nil
}

// RescueState is KeepState for the only copy of a state. On a full disk it uses the apply's reserved
// space, and then a private directory in the first of otherPlaces that has space.
func (f Folder) RescueState(reason string, state []byte, otherPlaces []string) (string, error) {
	path, firstErr := f.KeepState(reason, state)
	if firstErr == nil {
		return path, nil
	}
	if path = f.Path(copiesDir, copyName(reason)); writeOver(f.stateReserve(), path, state) == nil {
		return path, nil
	}
	for _, place := range otherPlaces {
		dir, err := os.MkdirTemp(place, "pvefleet-state-")
		if err != nil {
			continue
		}
		if path = filepath.Join(dir, copyName(reason)); renameio.WriteFile(path, state, 0o600) == nil {
			return path, nil
		}
		_ = os.RemoveAll(dir)
	}
	return "", firstErr
}

// OfferState lets another process read a state, passed as one line of JSON, that fits on
// no disk. The state stays available until it is taken or withdrawn.
func (a Apply) OfferState(state []byte) (withdraw func(), err error) {
	path := a.path(statePipe)
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	go func() {
		// Write it repeatedly, so that the next reader gets a complete copy if one dies halfway.
		for line := slices.Concat(state, []byte("\n")); ; {
			if _, err := pipe.Write(line); err != nil {
				return
			}
		}
	}()
	return func() {
		_ = os.Remove(path)
		pipe.Close()
	}, nil
}

// OffersState reports whether TakeState has a state to read.
func (a Apply) OffersState() bool {
	_, err := os.Stat(a.path(statePipe))
	return err == nil
}

// TakeState passes the offered state, if there is one, to deliver. The offer ends only if deliver succeeds.
func (a Apply) TakeState(deliver func(state []byte) error) error {
	// Two readers at once would each get pieces.
	turn, err := lockFile(a.path(recordFile))
	if errors.Is(err, errLocked) {
		return nil
	}
	if err != nil {
		return err
	}
	defer turn.Close()
	pipe, err := os.OpenFile(a.path(statePipe), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer pipe.Close()
	// Only the open must not block, in case the offer was just withdrawn.
	if err := syscall.SetNonblock(int(pipe.Fd()), false); err != nil {
		return err
	}
	for reader := bufio.NewReader(pipe); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return nil
		}
		if json.Valid(line) {
			if err := deliver(line); err != nil {
				return err
			}
			return os.RemoveAll(a.path(statePipe))
		}
	}
}

// MarkRecovered records that the state which this apply could not save has been pushed.
func (a Apply) MarkRecovered() error { return os.WriteFile(a.path(recoveredFile), nil, 0o600) }

// Recovered reports whether MarkRecovered was called.
func (a Apply) Recovered() bool {
	_, err := os.Stat(a.path(recoveredFile))
	return err == nil
}
