package review

import (
	"fmt"
	"slices"

	"pvefleet/model"
)

// checkLive checks a guest's change against the cluster's current state.
func (r *reviewer) checkLive(s *reviewedChange) {
	sure := s.descriptor().FailuresKnown && !r.severalClusters
	for _, name := range slices.Compact([]string{s.was.Node, s.will.Node}) {
		r.checkOnline(s, name, sure)
	}
	live, listed := r.live[s.was.VMID]
	if !listed || live.Kind != s.was.Kind || r.severalClusters && live.Name != s.was.Name {
		return
	}
	if live.Node != s.was.Node && s.was.Node != "" {
		s.report(model.Warning, "guest-moved", fmt.Sprintf("it is on %s now, and the plan has it on %s", live.Node, s.was.Node),
			"Plan again, with a refresh.")
	}
	if live.Lock != "" {
		s.report(model.Warning, "guest-locked", "it is locked ("+live.Lock+"), and Proxmox refuses changes until it is unlocked",
			"Wait for the task to finish.")
	}
	t := s.descriptor()
	cleanShutdown := s.Impact.Deletes() && s.was.Agent && !t.Paths.StopOnDestroy.Bool(s.before, false) ||
		s.Impact.Interrupts() && s.will.Agent && !s.HardStop
	if cleanShutdown && t.WaitsForAgent() && r.Survey.Addresses[live.VMID].State == model.AddressAgentSilent && !s.has("agent-not-running") {
		s.report(model.Warning, "agent-not-running",
			"its agent does not respond, so the shutdown can hang for 30 minutes before the power is cut",
			"Start qemu-guest-agent in the VM, or shut it down yourself first.")
	}
	if config := r.Survey.Configs[live.VMID]; config != nil {
		s.checkConfig(config, live, sure)
	}
	r.checkSnapshots(s, live, sure)
	if s.deletes() {
		for _, name := range r.Survey.GuestSnapshots[live.VMID] {
			s.Lost = append(s.Lost, Loss{Kind: LostSnapshot, Name: name})
		}
	}
	if s.LosesData() || s.HasDowntime() {
		s.Live = describeLive(live, r.Survey.Addresses[live.VMID])
	}
}

func (r *reviewer) checkOnline(s *reviewedChange, name string, sure bool) {
	if node, known := r.Survey.Node(name); known && !node.Online() {
		s.report(model.BlockerIf(sure && node.Status == "offline"), "node-offline", fmt.Sprintf("node %s is %s", name, node.Status),
			"Bring the node back, or leave its guests out of this apply.")
	}
}

// checkQuorum only warns, as a quorum device or uneven votes can keep half a cluster writable.
func (r *reviewer) checkQuorum() {
	if r.Survey == nil || !slices.ContainsFunc(r.changes, touchesCluster) {
		return
	}
	nodes := r.Survey.Nodes
	down := slices.DeleteFunc(slices.Clone(nodes), model.Node.Online)
	if len(down) > 0 && 2*len(down) >= len(nodes) {
		r.findings = append(r.findings, model.Finding{
			Code: "no-quorum", Severity: model.Warning, Fix: "Check with: pvecm status",
			Message: fmt.Sprintf("%d of %d nodes are not online, and without quorum every write fails", len(down), len(nodes)),
		})
	}
}

func describeLive(live model.LiveGuest, address model.Address) string {
	switch {
	case live.Template:
		return "a template"
	case !live.Running():
		return live.Status
	case address.IP != "":
		return "running for " + model.ShortDuration(live.Uptime) + " at " + address.IP
	}
	return "running for " + model.ShortDuration(live.Uptime)
}

// checkConfig finds settings and disks in Proxmox that the plan does not show.
func (s *reviewedChange) checkConfig(config model.GuestConfig, live model.LiveGuest, sure bool) {
	actual := config.Spec(live)
	if s.Impact.Deletes() {
		if actual.Protection && !s.has("protected") {
			message := "it was protected outside Terraform: Proxmox refuses to destroy it"
			if s.descriptor().At(s.providerVersion).Power.StopsProtected {
				message += ", but only after it is shut down"
			}
			s.report(model.BlockerIf(sure), "protected", message, "To destroy it, run this on its node, and plan again: "+unprotectCommand(live))
		}
		s.loseUndeclared(config)
	}
	if actual.Protection && !s.was.Protection && !s.deletes() && len(s.Lost) > 0 && !s.has("protected") {
		s.report(model.BlockerIf(sure), "protected", "it was protected outside Terraform: Proxmox refuses to remove its disks",
			"To remove the disk, run this on its node, and plan again: "+unprotectCommand(live))
	}
}

// unprotectCommand is needed because a refresh does not read the protection of a clone whose files leave it unset.
func unprotectCommand(guest model.LiveGuest) string {
	return guest.Kind.NodeCommand("set", guest.VMID) + " --protection 0"
}

func hasSlot(disks []model.Disk, slot string) bool {
	return slices.ContainsFunc(disks, func(disk model.Disk) bool { return disk.Slot == slot })
}
