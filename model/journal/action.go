package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"pvefleet/model"
)

const (
	actionVersion = 1
	actionFile    = "action.json"
	actionsDir    = "actions"
)

// ActionStep is the step kind of a power or snapshot action.
const ActionStep = "action"

// IsAction reports whether this is a power or snapshot action. Those do not run Terraform.
func (r Record) IsAction() bool { return r.Steps == ActionStep }

// Verb says what an action does.
type Verb string

// The verbs, as they appear in JSON output.
const (
	Start          = Verb(model.PowerStart)
	Shutdown       = Verb(model.PowerShutdown)
	Reboot         = Verb(model.PowerReboot)
	Stop           = Verb(model.PowerStop)
	Snapshot       = Verb("snapshot")
	Rollback       = Verb("rollback")
	DeleteSnapshot = Verb("delete-snapshot")
)

// TargetState is an action's progress on one guest.
type TargetState string

// The states, as they appear in JSON output.
const (
	TargetQueued  TargetState = "queued"
	TargetWorking TargetState = "working"
	// TargetBooting: the guest is running and has no address yet. TargetNoAddress: the wait for it timed out.
	TargetBooting   TargetState = "booting"
	TargetNoAddress TargetState = "no-address"
	TargetDone      TargetState = "done"
	TargetSkipped   TargetState = "skipped"
	TargetFailed    TargetState = "failed"
)

// Action is the record of a power or snapshot action. It is rewritten on every change.
type Action struct {
	Version   int      `json:"version"`
	Operation Verb     `json:"operation"`
	Snapshot  string   `json:"snapshot,omitempty"`
	Targets   []Target `json:"guests"`
}

func (a Action) versions() (stored, supported int) { return a.Version, actionVersion }

// Target is one guest of an action.
type Target struct {
	Name  string      `json:"name"`
	VMID  int         `json:"vmid"`
	Node  string      `json:"node"`
	State TargetState `json:"state"`
	// Trail lists the stages completed so far. Detail is the current stage or the error.
	Trail  []string `json:"trail,omitempty"`
	Detail string   `json:"detail,omitempty"`
	IP     string   `json:"ip,omitempty"`
	// Tasks lists the UPIDs of its tasks. Asking is set from just before a request is sent until its task is known.
	Tasks  []string `json:"tasks,omitempty"`
	Asking Verb     `json:"asking,omitempty"`
}

// Busy reports whether the action on this guest is queued or running.
func (t Target) Busy() bool { return t.State == TargetQueued || t.State == TargetWorking }

// taskSuffixes maps a verb to the suffix of its task type, where the two differ.
var taskSuffixes = map[Verb]string{Snapshot: "snapshot", Rollback: "rollback", DeleteSnapshot: "delsnapshot"}

// Causes reports whether a request of this verb starts a task of that type.
func (v Verb) Causes(task model.Task) bool {
	suffix := cmp.Or(taskSuffixes[v], string(v))
	return slices.Contains([]string{"qm" + suffix, "vz" + suffix, "ha" + suffix}, task.Type) || v == Shutdown && task.Type == "hastop"
}

// Began reports whether the action started this task, or may have with a request that has no response yet.
func (a Action) Began(task model.Task) bool {
	return slices.ContainsFunc(a.Targets, func(t Target) bool {
		return t.VMID == task.VMID && (slices.Contains(t.Tasks, task.UPID) || t.Asking != "" && t.Asking.Causes(task))
	})
}

// Actions returns the folder of the root's actions. They have their own history, so an action never
// takes the apply lock and is never mistaken for the running or last apply.
func (f Folder) Actions() Folder { return Folder(f.Path(actionsDir)) }

// BeginAction records an action. Several can run at once.
func (f Folder) BeginAction(record Record, action Action) (*Claim, error) {
	actions := f.Actions()
	if _, err := actions.Sub(appliesDir); err != nil {
		return nil, err
	}
	actions.prune(record.Started)
	record.Version, record.Steps = historyVersion, ActionStep
	claim := &Claim{Apply: Apply{Folder: actions, Record: record}}
	err := fs.ErrExist
	for at := record.Started; errors.Is(err, fs.ErrExist); at = at.Add(time.Millisecond) {
		claim.ID = idAt(at)
		err = os.Mkdir(claim.path(), 0o700)
	}
	if err == nil {
		// The supervisor expects two locks. This one is private to the action, so it blocks nothing.
		claim.RootLock, err = lockFile(claim.path("action.lock"))
	}
	if err = cmp.Or(err, claim.WriteAction(action)); err == nil {
		err = claim.write(Reviewed{})
	}
	if err != nil {
		claim.Abandon()
		return nil, fmt.Errorf("recording the action: %w", err)
	}
	return claim, nil
}

// Action reads the record of an action.
func (a Apply) Action() (Action, error) { return readVersioned[Action](a.path(actionFile)) }

// WriteAction replaces the record of the claim's action.
func (c *Claim) WriteAction(action Action) error {
	action.Version = actionVersion
	return writeJSON(c.path(actionFile), action)
}

// ActionsSince returns the root's actions that are running, or have ended after a time.
func (f Folder) ActionsSince(since time.Time) (actions []Action) {
	runs, _ := f.Actions().Applies()
	for _, run := range runs {
		if outcome := run.Outcome(); outcome.Result != Running && !outcome.Ended.After(since) {
			continue
		}
		if action, err := run.Action(); err == nil {
			actions = append(actions, action)
		}
	}
	return actions
}

// Acting returns, by VMID, the action that is running on each guest.
func (f Folder) Acting() map[int]Verb {
	verbs := map[int]Verb{}
	for _, action := range f.ActionsSince(time.Now()) {
		for _, target := range action.Targets {
			if target.Busy() {
				verbs[target.VMID] = action.Operation
			}
		}
	}
	return verbs
}
