// Package surprise compares the cluster's tasks during an apply with the review that was agreed to.
package surprise

import (
	"cmp"
	"maps"
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

// Scope says whose tasks on which guests are compared.
type Scope struct {
	// Logins are the provider's own.
	Logins []string
	// Guests are those that the root has before the apply. Tasks on guests that the apply creates are not checked.
	Guests []Guest
	// SeveralClusters is set when a VMID alone does not tell which guest is meant.
	SeveralClusters bool
}

// Guest is one of the root's guests, with what the review said of it.
type Guest struct {
	Address, Name string
	VMID          int
	Kind          model.Kind
	Reviewed      impact.Impact
	HardStop      bool
	// Off is set for a guest that is not running when the apply begins, and UnderHA for one that the HA manager runs.
	Off, UnderHA bool
	// NameNow differs from Name when the apply renames the guest.
	NameNow string
}

// GuestsOf lists the guests that a review changes, and the others in the state, which may be nil.
func GuestsOf(reviewed *review.Review, state *model.State) []Guest {
	byVMID := map[int]Guest{}
	add := func(guest Guest, spec model.Spec) {
		guest.VMID, guest.Kind, guest.Off, guest.NameNow = spec.VMID, spec.Kind, !spec.Started, spec.Name
		// Two addresses can hold one guest, as when one forgets it and another imports it.
		if other, held := byVMID[spec.VMID]; spec.VMID > 0 && (!held || guest.allowedSeverity() >= other.allowedSeverity()) {
			byVMID[spec.VMID] = guest
		}
	}
	if state != nil {
		for _, recorded := range state.Guests {
			add(Guest{Address: recorded.Address, Name: cmp.Or(recorded.Name, recorded.Address)}, recorded.Spec)
		}
	}
	for _, change := range reviewed.Changes {
		if change.Guest {
			add(Guest{Address: change.Address, Name: change.Name, Reviewed: change.Impact, HardStop: change.HardStop}, change.Before)
		}
	}
	for _, change := range reviewed.Changes {
		allowDowntimeBy(change, byVMID)
	}
	return slices.SortedFunc(maps.Values(byVMID), func(a, b Guest) int { return cmp.Compare(a.VMID, b.VMID) })
}

// allowDowntimeBy handles the guests that another resource takes down, such as an HA
// resource that is stopped. Consent to one that names no guest is consent for any.
func allowDowntimeBy(change review.Change, guests map[int]Guest) {
	downtime, takesDown := map[review.Harm]impact.Impact{review.Stops: impact.Stop, review.Restarts: impact.Restart}[change.Harm]
	if !takesDown {
		return
	}
	for vmid, guest := range guests {
		named := slices.ContainsFunc(change.Affects, func(affected review.Affected) bool { return affected.VMID == vmid })
		if guest.allowedSeverity() == 0 && (named || len(change.Affects) == 0) {
			guest.Reviewed = downtime
			guests[vmid] = guest
		}
	}
}

// On updates the scope from a cluster. It drops a guest that is only in the state, since a new guest may reuse its VMID.
func (s Scope) On(snapshot model.Snapshot) Scope {
	byVMID := make(map[int]model.LiveGuest, len(snapshot.Guests))
	for _, live := range snapshot.Guests {
		byVMID[live.VMID] = live
	}
	var guests []Guest
	for _, guest := range s.Guests {
		live, listed := byVMID[guest.VMID]
		if !listed && guest.Reviewed == impact.None || s.SeveralClusters && (!listed || live.Name != guest.NameNow) {
			continue
		}
		// The list lags by some seconds and the state by more, so both must say that it is off.
		guest.Off = guest.Off && (!listed || live.Status == "stopped")
		guest.UnderHA = live.UnderHA()
		guests = append(guests, guest)
	}
	s.Guests = guests
	return s
}

// severityOf ranks the kinds of harm. Consent to one covers the lower ones.
var severityOf = map[model.Harm]int{model.Restarted: 1, model.Stopped: 1, model.HardStopped: 2, model.Destroyed: 3}

// allowedSeverity is the rank of the worst harm that the user agreed to.
func (g Guest) allowedSeverity() int {
	switch {
	case g.Reviewed.Deletes():
		return severityOf[model.Destroyed]
	case g.Reviewed == impact.Unknown || g.Reviewed.Interrupts() && g.HardStop:
		return severityOf[model.HardStopped]
	case g.Reviewed.Interrupts():
		return severityOf[model.Stopped]
	}
	return 0
}
