package review

import (
	"fmt"

	"pvefleet/model"
	"pvefleet/model/check"
)

// checkVMID finds a create whose VMID is not free, or not yet.
func (r *reviewer) checkVMID(s *reviewedChange) {
	if !s.creates() {
		return
	}
	sure := s.descriptor().FailuresKnown && !r.severalClusters
	if r.checkVanished(s, sure) {
		return
	}
	vmid := s.will.VMID
	if vmid <= 0 {
		return
	}
	if first := r.newWithVMID[vmid][0]; first != s.resourceChange {
		s.report(model.BlockerIf(sure), "duplicate-vmid", fmt.Sprintf(check.VMIDAlsoUsed, vmid, nameOf(first)), check.FreeVMIDFix)
		return
	}
	for _, holder := range r.withVMID[vmid] {
		s.checkHolder(holder, sure)
	}
	if len(r.withVMID[vmid]) > 0 || r.Survey == nil {
		return
	}
	if live, listed := r.live[vmid]; listed {
		s.report(model.BlockerIf(sure), "vmid-taken",
			fmt.Sprintf("VMID %d belongs to %s on %s, which is not in the state", vmid, liveName(live), live.Node),
			fmt.Sprintf(check.AdoptFix, vmid))
	} else if r.Survey.TakenVMIDs[vmid] {
		s.report(model.BlockerIf(sure), "vmid-taken", fmt.Sprintf(check.VMIDHidden, vmid), check.FreeVMIDFix)
	}
}

func (s *reviewedChange) checkHolder(holder *resourceChange, sure bool) {
	vmid := s.will.VMID
	switch {
	case holder == s.resourceChange && s.actions.CreateBeforeDestroy():
		s.report(model.BlockerIf(sure), "vmid-taken",
			fmt.Sprintf("create_before_destroy creates the new guest while the old one still has VMID %d", vmid),
			"Remove create_before_destroy, or leave "+s.next().FactPath(model.FactVMID)+" unset.")
	case holder == s.resourceChange:
	case holder.deletes():
		fix := check.HandoverFix
		if s.twin != nil {
			fix = "If this is a rename, add a moved block from " + s.twin.address + ", which keeps the guest."
		}
		s.report(model.BlockerIf(sure), "vmid-race",
			fmt.Sprintf("VMID %d is freed by %s in the same apply; if the create comes first it fails, and the old guest is destroyed anyway",
				vmid, nameOf(holder)), fix)
	default:
		s.report(model.BlockerIf(sure), "vmid-taken", fmt.Sprintf("VMID %d belongs to %s, which is kept", vmid, nameOf(holder)),
			check.FreeVMIDFix)
	}
}

// checkVanished reports whether a guest that the refresh treated as deleted still exists.
func (r *reviewer) checkVanished(s *reviewedChange, sure bool) bool {
	drift := r.driftOf(s)
	if drift == nil || !drift.Deleted {
		return false
	}
	was := drift.resource.was
	if r.Survey == nil {
		reason := "a token that cannot see it"
		if was.Kind == model.KindLXC {
			reason = "a migration by hand, or " + reason + ","
		}
		s.report(model.Warning, "guest-vanished", "it was not found, so it is created again; "+reason+" looks the same",
			fmt.Sprintf("Make sure that guest %d is really gone.", was.VMID))
		return false
	}
	live, listed := r.live[was.VMID]
	sameContainer := live.Kind == model.KindLXC && was.Kind == model.KindLXC && (live.Name == was.Name || live.Name == "")
	switch {
	case listed && sameContainer && live.Node != was.Node:
		s.report(model.BlockerIf(sure), "container-migrated",
			fmt.Sprintf("it was migrated from %s to %s by hand, and the provider treats it as deleted", was.Node, live.Node),
			fmt.Sprintf("Migrate it back, or set its node to %s and import it again as %s/%d.", live.Node, live.Node, was.VMID))
	case !listed && r.Survey.TakenVMIDs[was.VMID]:
		s.report(model.BlockerIf(sure), "guest-hidden",
			fmt.Sprintf("guest %d exists, but the token cannot see it, so the provider treats it as deleted", was.VMID),
			"Give the token VM.Audit on /vms, and plan again.")
	default:
		return false
	}
	s.Why = []Cause{{Kind: CauseNotFound}}
	return true
}

func liveName(guest model.LiveGuest) string {
	if guest.Name == "" {
		return fmt.Sprint("guest ", guest.VMID)
	}
	return guest.Name
}
