package review

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
	"pvefleet/model/shell"
)

// checkProviderQuirks warns about provider behaviour that the plan does not show.
func (s *reviewedChange) checkProviderQuirks() {
	t := s.descriptor()
	if s.imported && s.replaces() {
		stuck := t.Import.DeleteNeeds != "" && !t.Import.DeleteNeeds.Has(s.before)
		message := "it is imported only to be replaced"
		if stuck {
			message = "a container cannot be replaced in the plan that imports it: the delete times out immediately"
		}
		s.report(model.BlockerIf(stuck), "import-replaces", message,
			"Ignore changes to "+strings.Join(ignorable(s.replacePaths), ", ")+", and plan again.")
	}
	if s.tainted() {
		s.report(model.Note, "tainted", "the guest may be complete and in use, if its create failed at a late step",
			"If it is, keep it with: terraform untaint "+shell.Quote(s.address))
	}
	if block, _, _ := strings.Cut(string(t.Paths.Password), "."); s.actions.Update() && s.sends(block) &&
		strings.HasPrefix(t.Paths.Password.Text(s.after), "***") {
		s.report(model.Note, "password-not-sent",
			"if its password was edited too, the plan does not show that, and the provider does not send it",
			"Change a password inside the guest.")
	}
	if t.WaitsForAgent() {
		s.checkAgent()
	}
}

func (s *reviewedChange) checkAgent() {
	if !s.will.Agent {
		return
	}
	t := s.descriptor()
	rules := t.At(s.providerVersion)
	if s.Impact == impact.Restart && !s.was.Agent && !s.HardStop {
		fix := "Stop the VM yourself before this apply."
		if permit := rules.Offers(rules.Power.Permit); permit != "" {
			fix = "Set " + permit + " = false for this apply, and then stop and start the VM yourself."
		}
		s.report(model.Warning, "agent-not-running",
			"the shutdown uses the agent that this change turns on, "+
				"but the agent responds only after a restart, so the apply can hang for 30 minutes", fix)
	}
	if !s.creates() || !s.will.Started || t.Paths.AgentWaitOff.Bool(s.after, false) {
		return
	}
	customised := len(s.will.Snippets) > 0 || len(s.files) > 0 || t.Paths.Clone.Has(s.after)
	imports := func(disk provider.Disk) bool { return s.after.Has(disk.Field(disk.ImportFrom)) }
	if !customised && slices.ContainsFunc(t.DisksIn(s.after), imports) {
		fix := "Install qemu-guest-agent first"
		if off := rules.Offers(t.Paths.AgentWaitOff); off != "" {
			fix += ", or set " + off + " = true"
		}
		s.report(model.Note, "agent-not-installed", "most cloud images have no guest agent, and the provider waits 15 minutes for one", fix+".")
	}
	if ipv4 := rules.Offers(t.Paths.AgentWaitIPv4); ipv4 != "" && s.will.IP() == "dhcp" && !t.Paths.AgentWaitIPv4.Bool(s.after, false) {
		s.report(model.Note, "address-may-be-missed", "the provider stops waiting at the first IPv6 address, and may record no IPv4 one",
			"Set "+ipv4+" = true.")
	}
}

// checkCloneQueue warns of full clones that would queue for one storage lock.
func (r *reviewer) checkCloneQueue() {
	const many = 5
	clones := map[int]int{}
	for _, s := range r.changes {
		if !s.creates() || s.will.CloneOf == 0 || !s.descriptor().Paths.CloneFull.Bool(s.after, true) {
			continue
		}
		if clones[s.will.CloneOf]++; clones[s.will.CloneOf] == many && (r.Parallelism == 0 || r.Parallelism >= many) {
			r.findings = append(r.findings, model.Finding{
				Code: "parallel-clones", Severity: model.Note, Fix: "If they do, apply again with --parallelism 2.",
				Message: fmt.Sprintf("many full clones of template %d run at once, and may time out on a storage lock", s.will.CloneOf),
			})
		}
	}
}
