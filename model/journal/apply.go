package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"pvefleet/model"
)

// The files of one apply.
const (
	recordFile   = "record.json"
	reviewedFile = "review.json"
	eventsFile   = "events.jsonl"
	outcomeFile  = "outcome.json"
	debugFile    = "debug.log"
)

// Result is the status of an apply.
type Result string

// The results, as they appear in JSON output.
const (
	Running   Result = "running"
	Applied   Result = "applied"
	Failed    Result = "failed"
	Cancelled Result = "cancelled"
	Refused   Result = "refused"
)

// Outcome describes how an apply ended.
type Outcome struct {
	Result Result    `json:"result"`
	Ended  time.Time `json:"ended"`
	// Abrupt is set when Terraform had no chance to save the state and release its lock.
	Abrupt bool `json:"abrupt,omitempty"`
	// StateCopy is the path of the state copy written after a forced stop or a failed state save.
	StateCopy string `json:"state_copy,omitempty"`
	// Unsaved is set when Terraform could write neither the state nor a usable errored.tfstate.
	// The state is then in StateCopy, was Printed for the user, or is lost.
	Unsaved bool `json:"unsaved,omitempty"`
	Printed bool `json:"printed,omitempty"`
	// Surprised is set when a guest restarted or lost data that the review did not predict. The result is then never Applied.
	Surprised bool `json:"surprised,omitempty"`
	// Complete is set when Terraform made every change before the cancel could stop it.
	Complete bool `json:"complete,omitempty"`
}

// Request is a command to a running apply. It is a file rather than a signal: any console can send it,
// repeating it is harmless, and it cannot hit another process that reused the PID.
type Request string

// The requests.
const (
	Cancel    Request = "cancel"
	ForceStop Request = "force-stop"
)

// Apply is one apply, running or past.
type Apply struct {
	ID     string
	Folder Folder
	Record
}

func (a Apply) path(names ...string) string {
	return a.Folder.Path(append([]string{appliesDir, a.ID}, names...)...)
}

// DebugLog returns where the apply's debug log is written, if it is enabled.
func (a Apply) DebugLog() string { return a.path(debugFile) }

// Reviewed reads the plan that the user approved.
func (a Apply) Reviewed() (reviewed Reviewed, err error) {
	err = readJSON(a.path(reviewedFile), &reviewed)
	return reviewed, err
}

// Outcome returns whether the apply is still running, or how it ended. If its process died
// without recording a result, as in a power cut, it counts as failed and Abrupt.
func (a Apply) Outcome() Outcome {
	if isLocked(a.path(eventsFile)) {
		return Outcome{Result: Running}
	}
	var outcome Outcome
	if readJSON(a.path(outcomeFile), &outcome) == nil {
		return outcome
	}
	outcome = Outcome{Result: Failed, Abrupt: true, Ended: a.Started}
	if info, err := os.Stat(a.path(eventsFile)); err == nil {
		outcome.Ended = info.ModTime()
	}
	return outcome
}

// Finish records the outcome, even on a full disk, and frees the reserved space.
func (a Apply) Finish(outcome Outcome) error {
	defer a.releaseReserves()
	err := writeJSON(a.path(outcomeFile), outcome)
	if content, _ := json.Marshal(outcome); err != nil && writeOver(a.path(outcomeReserve), a.path(outcomeFile), content) == nil {
		return nil
	}
	return err
}

// Ask sends a request to the process that runs the apply.
func (a Apply) Ask(request Request) error { return os.WriteFile(a.path(string(request)), nil, 0o600) }

// Asked reports whether the request was made.
func (a Apply) Asked(request Request) bool {
	_, err := os.Stat(a.path(string(request)))
	return !errors.Is(err, fs.ErrNotExist)
}

// Events reads the complete events from a byte offset on, and returns the offset for the next call.
func (a Apply) Events(offset int64) ([]model.Event, int64, error) {
	file, err := os.Open(a.path(eventsFile))
	if err != nil {
		return nil, offset, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return nil, offset, err
	}
	var events []model.Event
	for reader := bufio.NewReader(file); ; {
		line, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return events, offset, nil
		}
		if err != nil {
			return events, offset, err
		}
		offset += int64(len(line))
		// A full disk can truncate a line. The lines after it are still valid.
		var event model.Event
		if json.Unmarshal(line, &event) == nil {
			events = append(events, event)
		}
	}
}

// IsLatest reports whether no apply has begun since this one.
func (a Apply) IsLatest() bool {
	entries, _ := os.ReadDir(a.Folder.Path(appliesDir))
	return !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.IsDir() && entry.Name() > a.ID })
}
