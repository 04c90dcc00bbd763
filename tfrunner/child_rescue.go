package tfrunner

import (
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

// rescueState saves a state that Terraform could write nowhere. If no disk takes it, this process
// keeps it, and the root's lock, until one does or a user has had it printed.
func (c *applyChild) rescueState(outcome journal.Outcome) journal.Outcome {
	state := c.stream.unsaved
	if state == nil {
		return outcome
	}
	outcome.Unsaved = true
	// Terraform has left it empty or cut short, where it would pass for the state.
	errored := filepath.Join(c.Dir, "errored.tfstate")
	if content, err := os.ReadFile(errored); err == nil && !json.Valid(content) {
		_ = os.Remove(errored)
	}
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
	return outcome
}
