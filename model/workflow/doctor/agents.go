package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

const (
	// maxAgents limits the wait for unresponsive agents, which take 3 s each.
	maxAgents = 100
	// bootTime is how long after a start an agent may still be silent.
	bootTime = 3 * time.Minute
)

// vmidOf falls back to the state for a guest whose files set no VMID.
func (e *examination) vmidOf(guest model.Guest) int {
	if guest.VMID > 0 || e.state == nil {
		return guest.VMID
	}
	at := slices.IndexFunc(e.state.Guests, func(recorded model.RecordedGuest) bool { return recorded.Address == guest.Address })
	if at < 0 {
		return 0
	}
	return e.state.Guests[at].VMID
}

// agentsToAsk picks the root's running VMs, or all running VMs if there is no root.
func (e *examination) agentsToAsk(snapshot model.Snapshot) []int {
	declared := e.declaredByVMID()
	var vmids []int
	for _, guest := range snapshot.Guests {
		if _, ours := declared[guest.VMID]; (ours || e.Root == nil) && guest.Kind == model.KindVM && guest.Running() {
			vmids = append(vmids, guest.VMID)
		}
	}
	return vmids[:min(len(vmids), maxAgents)]
}

func (e *examination) declaredByVMID() map[int]model.Guest {
	declared := map[int]model.Guest{}
	for _, guest := range e.guests() {
		declared[e.vmidOf(guest)] = guest
	}
	return declared
}

func (e *examination) agents(c *Check) {
	declared := e.declaredByVMID()
	byState := map[model.AddressState][]string{}
	var booting, stalling []string
	for _, vmid := range e.agentVMIDs {
		guest, _ := e.survey.Guest(vmid)
		name, state := cmp.Or(guest.Name, strconv.Itoa(vmid)), e.survey.Addresses[vmid].State
		lacksAddress := state == model.AddressAgentSilent || state == model.AddressLinkLocal
		if lacksAddress && guest.Uptime < bootTime {
			booting = append(booting, name)
			continue
		}
		byState[state] = append(byState[state], name)
		own := declared[vmid]
		if t := provider.For(own.Type); lacksAddress && t.WaitsForAgent() && !t.Paths.AgentWaitOff.Bool(own.Attributes, false) {
			stalling = append(stalling, name)
		}
	}
	silent, unconfigured := byState[model.AddressAgentSilent], byState[model.AddressLinkLocal]
	answering := len(byState[model.AddressOK]) + len(unconfigured)
	enabled := answering + len(silent) + len(booting)
	switch {
	case enabled == 0 && len(byState[model.AddressNoPermission]) > 0:
		c.skip("this login lacks the privilege to query them")
	case enabled == 0:
		c.Summary = "no visible running VM has one enabled"
	case len(e.agentVMIDs) == maxAgents:
		c.Summary = fmt.Sprintf("%d of %d answer, among the first %d VMs", answering, enabled, maxAgents)
	default:
		c.Summary = fmt.Sprintf("%d of %d answer", answering, enabled)
	}
	if len(silent) > 0 {
		c.add(model.Warning, "agent-silent", "In the guest, install qemu-guest-agent and run: systemctl enable --now qemu-guest-agent",
			"the agent is enabled but does not answer on %s, so there is no address to show, and a shutdown hangs", listSome(silent))
	}
	if len(unconfigured) > 0 {
		c.add(model.Warning, "address-not-usable", "Check the DHCP server, the bridge and the VLAN, or give the guest a fixed address.",
			"the agent reports only link-local addresses on %s", listSome(unconfigured))
	}
	if len(stalling) > 0 {
		c.add(model.Warning, "agent-stalls-plan",
			"Fix the guest first. To skip the wait, set agent { wait_for_ip { disabled = true } }, which restarts the VM.",
			"every plan waits for an address from %s, 15 minutes by default", listSome(stalling))
	}
	if len(booting) > 0 {
		c.add(model.Note, "agent-booting", "Run the doctor again in a few minutes.",
			"there is no address yet from %s, which just started", listSome(booting))
	}
}
