package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"pvefleet/model"
)

const (
	historyVersion = 1
	appliesDir     = "applies"
	// keptApplies is how many applies survive pruning, however old they are.
	keptApplies = 100
	// keptFor is how long every apply is kept, however many there are.
	keptFor = 7 * 24 * time.Hour
)

// ErrApplyRunning refuses a plan or an apply while an apply runs in the same root.
var ErrApplyRunning = model.Errorf(model.ErrRefused, "an apply is running in this root: follow it with `pvefleet attach`, then plan again")

// Record is what was known of an apply when it began.
type Record struct {
	Version   int       `json:"version"`
	Started   time.Time `json:"started"`
	User      string    `json:"user"`
	Commit    string    `json:"commit,omitempty"`
	Workspace string    `json:"workspace"`
	Summary   string    `json:"summary"`
	// Forced is set when the user went on in spite of blockers.
	Forced bool `json:"forced,omitempty"`
	// Steps holds the kinds of the supervisor's steps, in order, between spaces. The events say how far it came.
	Steps string `json:"steps,omitempty"`
}

// The kinds of step that come before Terraform, and change neither a guest nor the state.
const (
	BackupStep = "backup"
	CheckStep  = "check"
)

// BackupOnly reports whether the record is that of backups made by hand, with no apply.
func (r Record) BackupOnly() bool { return r.Steps == BackupStep }

// Guest is what it takes to follow a guest through an apply.
type Guest struct {
	Kind model.Kind `json:"kind"`
	// VMID is 0 when the cluster will choose it.
	VMID    int  `json:"vmid,omitempty"`
	Cloned  bool `json:"cloned,omitempty"`
	Started bool `json:"started,omitempty"`
	Agent   bool `json:"agent,omitempty"`
	// IPv4 is the first network device's setting: a CIDR or "dhcp".
	IPv4 string `json:"ipv4,omitempty"`
}

// Reviewed is the plan that the user agreed to.
type Reviewed struct {
	// Review is the document that "plan --json" prints.
	Review json.RawMessage `json:"review"`
	// Guests holds, by address, each guest as the apply means to leave it.
	Guests map[string]Guest `json:"guests"`
	// Roll is set for a plan that is applied in batches.
	Roll *Roll `json:"roll,omitempty"`
	// Backups are those that come first.
	Backups []model.GuestBackup `json:"backups,omitempty"`
}

// Applies returns the applies of the root, newest first. One that cannot be
// read is left out, and the error says why.
func (f Folder) Applies() ([]Apply, error) {
	entries, err := os.ReadDir(f.Path(appliesDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var applies []Apply
	for _, entry := range slices.Backward(entries) {
		if !entry.IsDir() {
			continue
		}
		apply, openErr := f.openApply(entry.Name())
		switch {
		case openErr == nil:
			applies = append(applies, apply)
		case !errors.Is(openErr, fs.ErrNotExist):
			err = errors.Join(err, openErr)
		}
	}
	return applies, err
}

// RunningApply returns the apply that is running now, if there is one.
func (f Folder) RunningApply() (Apply, bool) {
	entries, _ := os.ReadDir(f.Path(appliesDir))
	for _, entry := range slices.Backward(entries) {
		if isLocked(f.Path(appliesDir, entry.Name(), eventsFile)) {
			apply, err := f.openApply(entry.Name())
			return apply, err == nil
		}
	}
	return Apply{}, false
}

// openApply reads the record of the apply with this id.
func (f Folder) openApply(id string) (Apply, error) {
	apply := Apply{ID: id, Folder: f}
	if err := readJSON(apply.path(recordFile), &apply.Record); err != nil {
		return Apply{}, err
	}
	if apply.Version > historyVersion {
		return Apply{}, fmt.Errorf("apply %s was recorded by a newer pvefleet (format %d, and this one reads %d): upgrade pvefleet to see it", id, apply.Version, historyVersion)
	}
	return apply, nil
}

// Begin claims the root for one apply and records it. It is refused while another apply runs.
func (f Folder) Begin(record Record, reviewed Reviewed) (*Claim, error) {
	rootLock, err := lockFile(f.Path("apply.lock"))
	if errors.Is(err, errLocked) {
		return nil, ErrApplyRunning
	}
	if err != nil {
		return nil, err
	}
	f.prune(record.Started)
	record.Version = historyVersion
	claim := &Claim{RootLock: rootLock, Apply: Apply{ID: idAt(record.Started), Folder: f, Record: record}}
	if err := claim.write(reviewed); err != nil {
		claim.Abandon()
		return nil, fmt.Errorf("recording the apply: %w", err)
	}
	return claim, nil
}

func idAt(started time.Time) string { return started.UTC().Format("20060102-150405.000") }

// prune is best effort: an old log that will not go must not stop an apply.
func (f Folder) prune(now time.Time) {
	applies, _ := f.Applies()
	for _, apply := range applies[min(keptApplies-1, len(applies)):] {
		if now.Sub(apply.Started) > keptFor {
			_ = os.RemoveAll(apply.path())
		}
	}
}

func readJSON(path string, into any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(content, into); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content, '\n'), 0o600)
}
