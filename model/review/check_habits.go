package review

import (
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// checkHabits covers what the provider does to one guest that the plan does not show.
func (s *subject) checkHabits() {
	if !s.isBPG() {
		return
	}
	if s.imported && s.replaces() {
		stuck := s.resourceType == model.TypeContainer && !s.before.Has("timeout_delete")
		message := "it is imported only to be destroyed and made anew"
		if stuck {
			message = "a container cannot be replaced in the plan that imports it: the delete times out at once"
		}
		s.report(blockerIf(stuck), "import-replaces", message, "Ignore changes to "+strings.Join(ignorable(s.replacePaths), ", ")+", and plan again.")
	}
	if s.reason == reasonTainted {
		s.report(model.Note, "tainted", "a create that failed late can leave a guest that is complete, and since in use",
			"If it is, keep it with: terraform untaint '"+s.address+"'")
	}
	if s.does("update") && s.sends("initialization") && strings.HasPrefix(s.after.Text("initialization.0.user_account.0.password"), "***") {
		s.report(model.Note, "password-not-sent", "if its password was edited too, the plan does not show that, and the provider does not send it",
			"Change a password inside the guest.")
	}
	if s.resourceType == model.TypeVM {
		s.checkAgent()
	}
}

func (s *subject) checkAgent() {
	const waits = "Install qemu-guest-agent first, or set agent.wait_for_ip.disabled = true."
	if !s.will.Agent {
		return
	}
	if s.Impact == impact.Restart && !s.was.Agent && !s.HardStop {
		s.report(model.Warning, "agent-not-running",
			"the shutdown goes through the agent that this change turns on; until the VM has restarted none answers, and the apply can hang for 30 minutes",
			"Set reboot_after_update = false for this apply, and then stop and start the VM yourself.")
	}
	if !s.creates() || !s.will.Started || s.after.Bool("agent.0.wait_for_ip.0.disabled", false) {
		return
	}
	customised := len(s.will.Snippets) > 0 || len(s.files) > 0 || s.after.Has("clone")
	if !customised && s.after.Has("disk.0.import_from") {
		s.report(model.Note, "agent-not-installed", "most cloud images have no guest agent, and the provider waits 15 minutes for one", waits)
	}
	if s.will.IP() == "dhcp" && !s.after.Bool("agent.0.wait_for_ip.0.ipv4", false) {
		s.report(model.Note, "address-may-be-missed", "the provider stops waiting at the first IPv6 address, and may record no IPv4 one",
			"Set agent.wait_for_ip.ipv4 = true.")
	}
}

// checkCloneQueue warns of full clones that would queue for one storage lock.
func (r *reviewer) checkCloneQueue() {
	const many = 5
	clones := map[int]int{}
	for _, s := range r.subjects {
		if !s.isBPG() || !s.creates() || s.will.CloneOf == 0 || !s.after.Bool("clone.0.full", true) {
			continue
		}
		if clones[s.will.CloneOf]++; clones[s.will.CloneOf] == many && (r.Parallelism == 0 || r.Parallelism >= many) {
			r.wide = append(r.wide, model.Finding{
				Code: "parallel-clones", Severity: model.Note, Fix: "If they do, apply again with --parallelism 2.",
				Message: fmt.Sprintf("many full clones of template %d run at once, and may time out on a storage lock", s.will.CloneOf),
			})
		}
	}
}
