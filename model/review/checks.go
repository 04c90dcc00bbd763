package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/impact"
)

// check finds what passes a plan, and then fails or does harm.
func (r *reviewer) check() {
	for _, s := range r.subjects {
		switch {
		case !s.writes():
		case s.isGuest():
			r.checkVMID(s)
			r.checkVolumes(s)
			r.checkCredentials(s)
			s.checkHabits()
			if r.Survey != nil {
				r.checkLive(s)
			}
		case impact.IsFile(s.resourceType):
			r.checkFile(s)
		}
	}
	r.checkDeletedSnippets()
	r.checkTemplates()
	r.checkGuardrails()
	r.checkPrivileges()
	r.checkCloneQueue()
}

// refusedByProxmox lists the guardrails whose breach fails an apply. The others only warn here.
var refusedByProxmox = strings.Fields(`invalid-name invalid-tag invalid-vlan invalid-address invalid-gateway invalid-memory
	address-no-prefix balloon-above-memory unknown-node unknown-datastore datastore-content unknown-bridge
	unknown-template too-many-cores disk-below-template disk-shrink`)

// knownFromThePlan lists the guardrails that guess at what the plan says for certain.
var knownFromThePlan = strings.Fields(`duplicate-vmid vmid-handover foreign-vmid node-offline no-address`)

// checkGuardrails holds the guests, as the plan leaves them, to the same rules as the form.
func (r *reviewer) checkGuardrails() {
	var fleet check.Fleet
	var kept model.State
	for _, resource := range r.plan.resources {
		switch {
		case resource.after == nil || resource.does("forget"):
		case !model.IsGuestType(resource.resourceType):
			fleet.Resources = append(fleet.Resources, resource.next())
		default:
			fleet.Guests = append(fleet.Guests, model.Guest{Resource: resource.next(), Spec: resource.will, Key: resource.key})
			if !resource.creates() {
				kept.Guests = append(kept.Guests, model.RecordedGuest{Resource: resource.old(), Spec: resource.was})
			}
		}
	}
	for _, finding := range fleet.Check(&kept, r.Survey) {
		if s := r.byAddress[finding.Address]; s != nil && s.writes() && !slices.Contains(knownFromThePlan, finding.Code) {
			r.adopt(s, finding)
		}
	}
}

// adopt keeps a guardrail's finding where this apply meets it.
func (r *reviewer) adopt(s *subject, finding model.Finding) {
	applies := s.sends(finding.Path) || s.sends("node_name")
	sure := slices.Contains(refusedByProxmox, finding.Code) && s.isBPG() && !r.severalClusters
	switch finding.Code {
	case "disk-shrink":
		applies = s.sends(finding.Path) && !s.creates() && !s.has(finding.Code)
	case "too-many-cores":
		applies, sure = applies || s.starts(), sure && s.starts()
	case "balloon-above-memory":
		applies = s.sends("memory")
	case "unknown-bridge":
		// Proxmox looks for the bridge only when it plugs the device in.
		sure = sure && s.will.Started
	}
	if !applies {
		return
	}
	if finding.Severity == model.Blocker {
		finding.Severity = blockerIf(sure)
	}
	finding.Message = strings.TrimPrefix(finding.Message, cmp.Or(s.will.Name, s.key, s.address)+": ")
	s.Findings = append(s.Findings, finding)
}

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
	if s.reason == "replace_because_tainted" {
		s.report(model.Note, "tainted", "a create that failed late can leave a guest that is complete, and since in use",
			"If it is, keep it with: terraform untaint '"+s.address+"'")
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

// planFindings gathers the plan's errors, its failed conditions, and what the checks said of the whole.
func (r *reviewer) planFindings() []model.Finding {
	findings := append([]model.Finding{}, r.Errors...)
	for _, result := range r.plan.checks {
		for _, instance := range result.Instances {
			for _, problem := range instance.Problems {
				if !slices.ContainsFunc(r.Errors, func(f model.Finding) bool { return strings.Contains(f.Message, problem.Message) }) {
					findings = append(findings, model.Finding{
						Code: "condition-failed", Severity: blockerIf(r.plan.Errored && result.Address.Kind != "check"),
						Message: instance.Address.ToDisplay + ": " + problem.Message, Address: instance.Address.ToDisplay,
					})
				}
			}
		}
	}
	switch {
	case r.plan.Errored && !model.HasBlocker(findings):
		findings = append(findings, model.Finding{
			Code: "plan-failed", Severity: model.Blocker, Message: "Terraform could not finish this plan, and its JSON does not say why",
			Fix: "Give Terraform's error text to: pvefleet explain",
		})
	case r.plan.Incomplete && !r.plan.Errored:
		findings = append(findings, model.Finding{
			Code: "plan-partial", Severity: model.Note, Message: "this plan covers only some resources, so other changes may remain",
		})
	}
	findings = append(append(findings, r.wide...), r.silentMistakes()...)
	check.Sort(findings)
	return findings
}

// silentMistakes returns what Terraform passes over in the files, such as a key that is written twice.
func (r *reviewer) silentMistakes() (findings []model.Finding) {
	if r.Root == nil || r.plan.Errored {
		return nil
	}
	for _, finding := range r.Root.Findings() {
		if slices.Contains(passedOver, finding.Code) {
			finding.Severity = model.Warning
			findings = append(findings, finding)
		}
	}
	return findings
}

var passedOver = []string{"duplicate-key", "unknown-field"}
