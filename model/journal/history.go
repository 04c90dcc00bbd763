package journal

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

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

// Record describes an apply at its start.
type Record struct {
	Version   int       `json:"version"`
	Started   time.Time `json:"started"`
	User      string    `json:"user"`
	Commit    string    `json:"commit,omitempty"`
	Workspace string    `json:"workspace"`
	Summary   string    `json:"summary"`
	// Forced is set when the user overrode blockers.
	Forced bool `json:"forced,omitempty"`
	// Steps lists the kinds of the supervisor's steps in order, separated by spaces. The events show which ones ran.
	Steps string `json:"steps,omitempty"`
}

func (r Record) versions() (stored, supported int) { return r.Version, historyVersion }

// Has reports whether the record has a step of this kind.
func (r Record) Has(kind string) bool { return slices.Contains(strings.Fields(r.Steps), kind) }

// The kinds of step that run before Terraform. They change neither a guest nor the state.
const (
	BackupStep = "backup"
	CheckStep  = "check"
)

// BackupOnly reports whether this is a manual backup with no apply.
func (r Record) BackupOnly() bool { return r.Steps == BackupStep }

// Guest contains the settings needed to follow a guest through an apply.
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

// Reviewed is the plan that the user approved.
type Reviewed struct {
	// Review is the document that "plan --json" prints.
	Review json.RawMessage `json:"review"`
	// Guests has each guest's planned settings, by address.
	Guests map[string]Guest `json:"guests"`
	// Roll is set for a plan that is applied in batches.
	Roll *Roll `json:"roll,omitempty"`
	// Backups run before the apply.
	Backups []model.GuestBackup `json:"backups,omitempty"`
}

// WithoutPlan returns the Reviewed of a backup or restore, which starts with no plan.
func WithoutPlan(backups []model.GuestBackup) Reviewed {
	return Reviewed{Review: []byte(`{"changes":[],"findings":[]}`), Backups: backups}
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

func (f Folder) openApply(id string) (Apply, error) {
	apply := Apply{ID: id, Folder: f}
	record, err := readVersioned[Record](apply.path(recordFile))
	if err != nil {
		return Apply{}, err
	}
	apply.Record = record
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

// prune is best effort: failing to delete an old log must not stop an apply.
func (f Folder) prune(now time.Time) {
	applies, _ := f.Applies()
	for _, apply := range applies[min(keptApplies-1, len(applies)):] {
		if now.Sub(apply.Started) > keptFor {
			_ = os.RemoveAll(apply.path())
		}
	}
}
