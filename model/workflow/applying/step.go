package applying

import (
	"cmp"
	"slices"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/watching"
)

// The actions in Terraform's events, as plain strings because review.Change and model.Event store them that way.
const (
	opCreate = string(tfjson.ActionCreate)
	opRead   = string(tfjson.ActionRead)
	opUpdate = string(tfjson.ActionUpdate)
	opDelete = string(tfjson.ActionDelete)
)

// operationsOf returns the actions of a change that Terraform sends events for. It sends none for moves, imports and forgets.
func operationsOf(change review.Change) []string {
	return slices.DeleteFunc(slices.Clone(change.Actions), func(action string) bool {
		return action != opCreate && action != opUpdate && action != opDelete
	})
}

// StepState is Terraform's progress on one resource.
type StepState string

// The states. A step is Unfinished when the apply ended between its start and its end.
const (
	Pending    StepState = "never started"
	Running    StepState = "running"
	Done       StepState = "done"
	Failed     StepState = "failed"
	Unfinished StepState = "unfinished"
)

// Step is one resource in an apply.
type Step struct {
	review.Change
	State StepState
	// Ended is zero until Terraform is done with the resource and its address is no longer awaited.
	Started, Ended time.Time
	// Migrated is a migration's progress, such as "memory 40% of 8G".
	Migrated string
	// Seen is the cluster's latest report on a guest whose address is awaited.
	Seen watching.Progress
	// CloudInit is read once a VM has its address.
	CloudInit model.CloudInit
	// Awaited is set while a guest that Terraform is done with is still followed to its address, or through cloud-init.
	Awaited bool
	// BackedUp is set once the guest's backup is listed on its storage.
	BackedUp bool
	// Health is set for a guest that a roll waits for.
	Health model.Health
	// Failure is the step's error, if the cluster or Terraform's log had it before the apply ended.
	Failure string

	// text and detail are set only for a restore's steps, which are not resources.
	text, detail string
	target       journal.Guest
	// operation is the latest action that started, and completed lists the ones that succeeded.
	operation string
	completed []string
	// failedTask is the type of the Proxmox task that failed, where that is known.
	failedTask string
	// failureFromLog is set unless the failed task gave the Failure, which is shorter.
	failureFromLog bool
}

func (s *Step) remaining() []string {
	return slices.DeleteFunc(operationsOf(s.Change), func(operation string) bool { return slices.Contains(s.completed, operation) })
}

// boots reports whether the apply boots this guest.
func (s *Step) boots() bool {
	return s.target.Started && !s.inHealthCheck() && (s.Impact == impact.Create || s.Impact == impact.Recreate || s.HasDowntime())
}

// Label returns the guest's name, or another resource's address without the provider's long prefix.
func (s *Step) Label() string {
	return provider.ShortAddress(s.Name)
}

// Elapsed returns how long the step took, or has taken so far.
func (s *Step) Elapsed(now time.Time) time.Duration {
	if s.Started.IsZero() {
		return 0
	}
	return cmp.Or(s.Ended, now).Sub(s.Started)
}

var stateOnlyTrails = map[impact.Impact]string{impact.Move: "moved", impact.Import: "imported", impact.Forget: "forgotten"}

// Trail lists the step's stages so far: "cloned → started → agent → 10.0.0.13".
func (s *Step) Trail() string {
	if s.text != "" {
		return s.restoreTrail()
	}
	if s.BackedUp {
		return "backed up → " + s.terraformTrail()
	}
	return s.terraformTrail()
}

func (s *Step) terraformTrail() string {
	if s.inHealthCheck() {
		return s.healthTrail()
	}
	var parts []string
	for _, operation := range s.completed {
		parts = append(parts, s.labelsFor(operation).done)
	}
	switch s.State {
	case Pending:
		return "to " + string(s.Impact)
	case Failed:
		parts = append(parts, s.failedTrail()...)
	case Unfinished:
		if slices.Contains(s.completed, s.operation) {
			parts = append(parts, "not "+s.labelsFor(s.remaining()[0]).done)
		} else {
			parts = append(parts, "stopped while "+s.labelsFor(s.operation).doing)
		}
	case Running:
		parts = append(parts, s.runningTrail()...)
	case Done:
		if s.boots() && s.Impact != impact.Restart && s.Impact != impact.Unknown {
			parts = append(parts, "started")
		}
		parts = slices.Concat(parts, s.addressTrail(), s.cloudInitTrail())
	}
	return cmp.Or(strings.Join(parts, " → "), stateOnlyTrails[s.Impact], "done")
}

// runningTrail uses the cluster's view, because Terraform reports "creating" until the guest's agent has an address.
func (s *Step) runningTrail() []string {
	switch {
	case slices.Contains(s.completed, s.operation):
		return []string{"waiting"}
	case s.operation == opCreate && s.isUp():
		return append([]string{s.labelsFor(opCreate).done, "started"}, s.addressTrail()...)
	}
	return []string{s.labelsFor(s.operation).doing}
}

func (s *Step) isUp() bool {
	switch s.Seen.Address.State {
	case model.AddressOK, model.AddressLinkLocal, model.AddressNone, model.AddressAgentSilent:
		return s.Seen.Guest.Lock == ""
	}
	return false
}

func (s *Step) addressTrail() []string {
	address, waiting := s.Seen.Address, s.Awaited || s.State == Running
	var parts []string
	answered := address.State == model.AddressOK || address.State == model.AddressLinkLocal || address.State == model.AddressNone
	if answered && s.target.Kind == model.KindVM {
		parts = append(parts, "agent")
	}
	switch {
	case address.IP != "" && s.Seen.Differs:
		return append(parts, address.IP+", not the declared "+s.target.IPv4)
	case address.State == model.AddressLinkLocal && waiting:
		return append(parts, "only "+address.Detail+" so far")
	case waiting && !answered && s.target.Agent:
		return []string{"waiting for its agent"}
	case waiting && !answered:
		return []string{"waiting for an address"}
	case address.State == "" || address.State == model.AddressNotAsked:
		return nil
	}
	return append(parts, address.String())
}

type labels struct{ doing, done string }

func (s *Step) labelsFor(operation string) labels {
	switch {
	case operation == opDelete:
		return labels{"destroying", "destroyed"}
	case operation == opCreate && s.target.Cloned:
		return labels{"cloning", "cloned"}
	case operation == opCreate:
		return labels{"creating", "created"}
	case s.migratesTo() != "":
		return s.migrationLabels(s.migratesTo())
	case s.Impact == impact.Restart:
		return labels{"restarting", "restarted"}
	case s.Impact == impact.Stop:
		return labels{"stopping", "stopped"}
	}
	return labels{"updating", "updated"}
}
