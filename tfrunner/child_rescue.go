package tfrunner

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// rescueEvery is how often the disks are tried again while the state is held in memory.
const rescueEvery = time.Second

// fallbackDirs may be on another disk than the root and the home directory. The ones that survive a reboot come first.
func fallbackDirs() []string {
	places := []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp", os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"}
	return slices.DeleteFunc(places, func(place string) bool { return !filepath.IsAbs(place) })
}

func (c *child) erroredPath() string { return filepath.Join(c.Dir, model.ErroredStateFile) }

// unsavedState returns the state if Terraform could not write it to any file that can be pushed, or nil.
func (c *applyChild) unsavedState() []byte {
	if c.stream.unsaved != nil {
		state, _ := bumpSerial(c.stream.unsaved, c.StateFile)
		return state
	}
	errored, _ := os.ReadFile(c.erroredPath())
	if state, raised := bumpSerial(errored, c.StateFile); raised && !bytes.Equal(errored, c.erroredBefore) {
		return state
	}
	return nil
}

// rescueState saves an unsaved state. If no disk has space, this process keeps it in memory and
// keeps the root locked until a write succeeds or the user has printed it.
func (c *applyChild) rescueState(outcome journal.Outcome) journal.Outcome {
	state := c.unsavedState()
	if state == nil {
		return outcome
	}
	outcome.Unsaved = true
	var withdraw func()
	for tick := time.Tick(rescueEvery); ; <-tick {
		var err error
		outcome.StateCopy, err = c.Folder.RescueState("unsaved", state, fallbackDirs())
		outcome.Printed = withdraw != nil && !c.claim.OffersState()
		if err == nil || outcome.Printed || c.claim.Asked(journal.ForceStop) {
			break
		}
		if withdraw == nil {
			if withdraw, _ = c.claim.OfferState(state); withdraw != nil {
				c.logMessage("The state could not be saved anywhere, and is held in memory: " + err.Error())
				defer withdraw()
			}
		}
	}
	// This errored.tfstate cannot be pushed, and could be mistaken for the real state.
	if content, _ := os.ReadFile(c.erroredPath()); !json.Valid(content) || c.stream.unsaved == nil && outcome.StateCopy != "" {
		_ = os.Remove(c.erroredPath())
	}
	return outcome
}
