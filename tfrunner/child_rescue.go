package tfrunner

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"pvefleet/model/journal"
)

// rescueEvery is how often the disks are tried again while the state is held in memory.
const rescueEvery = time.Second

// otherPlaces may be on another disk than the root and the home directory. Those that outlast a reboot come first.
func otherPlaces() []string {
	places := []string{os.Getenv("TMPDIR"), "/var/tmp", "/tmp", os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm"}
	return slices.DeleteFunc(places, func(place string) bool { return !filepath.IsAbs(place) })
}

func (c *child) erroredPath() string { return filepath.Join(c.Dir, "errored.tfstate") }

// unsavedState returns the state that Terraform has left in no file that can be pushed, or nil.
func (c *applyChild) unsavedState() []byte {
	if c.stream.unsaved != nil {
		state, _ := outrank(c.stream.unsaved, c.StateFile)
		return state
	}
	errored, _ := os.ReadFile(c.erroredPath())
	if state, raised := outrank(errored, c.StateFile); raised && !bytes.Equal(errored, c.erroredBefore) {
		return state
	}
	return nil
}

// rescueState saves such a state. If no disk takes it, this process keeps
// it, and the root's lock, until one does or a user has had it printed.
func (c *applyChild) rescueState(outcome journal.Outcome) journal.Outcome {
	state := c.unsavedState()
	if state == nil {
		return outcome
	}
	outcome.Unsaved = true
	var withdraw func()
	for tick := time.Tick(rescueEvery); ; <-tick {
		var err error
		outcome.StateCopy, err = c.Folder.RescueState("unsaved", state, otherPlaces())
		outcome.Printed = withdraw != nil && !c.claim.OffersState()
		if err == nil || outcome.Printed || c.claim.Asked(journal.ForceStop) {
			break
		}
		if withdraw == nil {
			if withdraw, _ = c.claim.OfferState(state); withdraw != nil {
				c.say("The state could not be saved anywhere, and is held in memory: " + err.Error())
				defer withdraw()
			}
		}
	}
	// What Terraform left there cannot be pushed, and would pass for the state.
	if content, _ := os.ReadFile(c.erroredPath()); !json.Valid(content) || c.stream.unsaved == nil && outcome.StateCopy != "" {
		_ = os.Remove(c.erroredPath())
	}
	return outcome
}
