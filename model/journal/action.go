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

// ActionStep is the kind of the one step of a power or snapshot action.
const ActionStep = "action"

// IsAction reports whether the record is that of a power or snapshot action, which runs no Terraform.
func (r Record) IsAction() bool { return r.Steps == ActionStep }

// Verb says what an action does.
type Verb string

// The verbs, as the JSON output spells them.
const (
	Start          = Verb(model.PowerStart)
	Shutdown       = Verb(model.PowerShutdown)
	Reboot         = Verb(model.PowerReboot)
	Stop           = Verb(model.PowerStop)
	Snapshot       = Verb("snapshot")
	Rollback       = Verb("rollback")
	DeleteSnapshot = Verb("delete-snapshot")
)

// TargetState is how far an action has come with one guest.
type TargetState string

// The states, as the JSON output spells them.
const (
	TargetQueued  TargetState = "queued"
	TargetWorking TargetState = "working"
	// TargetBooting means that the guest runs, and its address is awaited. TargetNoAddress means that none came in time.
	TargetBooting   TargetState = "booting"
	TargetNoAddress TargetState = "no-address"
	TargetDone      TargetState = "done"
	TargetSkipped   TargetState = "skipped"
	TargetFailed    TargetState = "failed"
)

// Action is the record of a power or snapshot action. It is written again at each change.
type Action struct {
	Version   int      `json:"version"`
	Operation Verb     `json:"operation"`
	Snapshot  string   `json:"snapshot,omitempty"`
	Targets   []Target `json:"guests"`
}

// Target is one guest of an action.
type Target struct {
	Name  string      `json:"name"`
	VMID  int         `json:"vmid"`
	Node  string      `json:"node"`
	State TargetState `json:"state"`
	// Trail holds what has happened so far, a few words each. Detail says what goes on now, or what went wrong.
	Trail  []string `json:"trail,omitempty"`
	Detail string   `json:"detail,omitempty"`
	IP     string   `json:"ip,omitempty"`
	// Tasks holds the UPIDs of its tasks. Asking is set from just before a request until its task is known.
	Tasks  []string `json:"tasks,omitempty"`
	Asking Verb     `json:"asking,omitempty"`
}

// Busy reports whether Proxmox has yet to finish its work on the guest.
func (t Target) Busy() bool { return t.State == TargetQueued || t.State == TargetWorking }

// taskEndings holds how the type of each verb's task ends, for a VM and a container alike.
var taskEndings = map[Verb]string{Snapshot: "snapshot", Rollback: "rollback", DeleteSnapshot: "delsnapshot"}

// Causes reports whether a request of this verb starts a task of that type.
func (v Verb) Causes(task model.Task) bool {
	ending := cmp.Or(taskEndings[v], string(v))
	return task.Type == "qm"+ending || task.Type == "vz"+ending || task.Type == "ha"+ending || v == Shutdown && task.Type == "hastop"
}

// Began reports whether a task is the action's own, or may be that of a request which has not been answered.
func (a Action) Began(task model.Task) bool {
	return slices.ContainsFunc(a.Targets, func(t Target) bool {
		return t.VMID == task.VMID && (slices.Contains(t.Tasks, task.UPID) || t.Asking != "" && t.Asking.Causes(task))
	})
}

// Actions returns the folder of the root's actions. It is a history of its own, so that
// an action takes no apply's lock and is never taken for the running or the last apply.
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
		// The supervisor is handed two locks. This one keeps nobody out.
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
func (a Apply) Action() (action Action, err error) {
	err = readJSON(a.path(actionFile), &action)
	if action.Version > actionVersion {
		return Action{}, newerFormat(a.path(actionFile), action.Version, actionVersion)
	}
	return action, err
}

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

// Acting returns the verb of the running action that works on each guest, by VMID.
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
