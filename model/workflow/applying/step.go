package applying

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/watching"
)

// Terraform's words for what it does to a resource.
const (
	opCreate = "create"
	opUpdate = "update"
	opDelete = "delete"
)

// operationsOf returns what Terraform will report of a change. Moves, imports and forgets pass in silence.
func operationsOf(change review.Change) []string {
	return slices.DeleteFunc(slices.Clone(change.Actions), func(action string) bool {
		return action != opCreate && action != opUpdate && action != opDelete
	})
}

// StepState is how far Terraform has come with one resource.
type StepState string

// The states. A step is Unfinished when the apply ended between its start and its end.
const (
	Pending    StepState = "never started"
	Running    StepState = "running"
	Done       StepState = "done"
	Failed     StepState = "failed"
	Unfinished StepState = "unfinished"
)

// Step is one resource on its way through an apply.
type Step struct {
	review.Change
	State StepState
	// Ended is zero until Terraform is done with the resource and its address is no longer awaited.
	Started, Ended time.Time
	// Migrated is how far a migration has come, such as "memory 40% of 8G".
	Migrated string
	// Seen is what the cluster says of a guest that is followed to its address.
	Seen watching.Progress
	// CloudInit is read once a VM has its address.
	CloudInit model.CloudInit
	// Awaited is set while a guest that Terraform is done with is still followed to its address, or through cloud-init.
	Awaited bool
	// BackedUp is set once the guest's backup is listed on its storage.
	BackedUp bool
	// Health is set for a guest that a roll waits for.
	Health model.Health
	// Failure is the error of the guest's failed task, if the cluster told it before Terraform did.
	Failure string

	// text and detail are those of a step of a restore, which is no resource.
	text, detail string
	target       journal.Guest
	// operation is the latest that began, and completed holds those that ended well.
	operation string
	completed []string
	// failedTask is the type of the Proxmox task that failed, where that is known.
	failedTask string
}

func (s *Step) remaining() []string {
	return slices.DeleteFunc(operationsOf(s.Change), func(operation string) bool { return slices.Contains(s.completed, operation) })
}

// comesUp reports whether the apply boots this guest.
func (s *Step) comesUp() bool {
	return s.target.Started && !s.atGate() && (s.Impact == impact.Create || s.Impact == impact.Recreate || s.HasDowntime())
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

var quietTrails = map[impact.Impact]string{impact.Move: "moved", impact.Import: "imported", impact.Forget: "forgotten"}

// Trail tells the step's way so far: "cloned → started → agent → 10.0.0.13".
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
	if s.atGate() {
		return s.gateTrail()
	}
	var parts []string
	for _, operation := range s.completed {
		parts = append(parts, s.words(operation).done)
	}
	switch s.State {
	case Pending:
		return "to " + string(s.Impact)
	case Failed:
		parts = append(parts, s.failedTrail()...)
	case Unfinished:
		if slices.Contains(s.completed, s.operation) {
			parts = append(parts, "not "+s.words(s.remaining()[0]).done)
		} else {
			parts = append(parts, "stopped while "+s.words(s.operation).doing)
		}
	case Running:
		parts = append(parts, s.underWay()...)
	case Done:
		if s.comesUp() && s.Impact != impact.Restart && s.Impact != impact.Unknown {
			parts = append(parts, "started")
		}
		parts = slices.Concat(parts, s.addressTrail(), s.cloudInitTrail())
	}
	return cmp.Or(strings.Join(parts, " → "), quietTrails[s.Impact], "done")
}

// underWay looks past Terraform, which calls a guest "creating" until its agent has an address.
func (s *Step) underWay() []string {
	switch {
	case slices.Contains(s.completed, s.operation):
		return []string{"waiting"}
	case s.operation == opCreate && s.isUp():
		return append([]string{s.words(opCreate).done, "started"}, s.addressTrail()...)
	}
	return []string{s.words(s.operation).doing}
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

type wording struct{ doing, done string }

func (s *Step) words(operation string) wording {
	switch {
	case operation == opDelete:
		return wording{"destroying", "destroyed"}
	case operation == opCreate && s.target.Cloned:
		return wording{"cloning", "cloned"}
	case operation == opCreate:
		return wording{"creating", "created"}
	case s.migratesTo() != "":
		return s.migrationWords(s.migratesTo())
	case s.Impact == impact.Restart:
		return wording{"restarting", "restarted"}
	case s.Impact == impact.Stop:
		return wording{"stopping", "stopped"}
	}
	return wording{"updating", "updated"}
}
