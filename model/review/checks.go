package review

import (
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/impact"
)

// check finds problems that a plan does not report, but that make the apply fail or cause damage.
func (r *reviewer) check() {
	for _, s := range r.changes {
		switch {
		case !s.writes():
		case s.isGuest():
			r.checkVMID(s)
			r.checkVolumes(s)
			r.checkCredentials(s)
			r.checkEFIType(s)
			s.checkProviderQuirks()
			r.checkInherited(s)
			if r.Survey != nil {
				r.checkLive(s)
			}
			r.checkTies(s)
		case impact.IsFile(s.resourceType):
			r.checkFile(s)
		}
		r.checkHazard(s)
	}
	r.checkDeletedSnippets()
	r.checkTemplates()
	r.checkGuardrails()
	r.checkPrivileges()
	r.checkCloneQueue()
	r.checkQuorum()
	r.checkTiers()
	r.findings = append(r.findings, r.plan.providerFindings()...)
}

// planFindings returns the plan's errors, its failed conditions, and the findings on the plan as a whole.
func (r *reviewer) planFindings() []model.Finding {
	findings := append([]model.Finding{}, r.Errors...)
	for _, result := range r.plan.checks {
		for _, instance := range result.Instances {
			for _, problem := range instance.Problems {
				if !slices.ContainsFunc(r.Errors, func(f model.Finding) bool { return strings.Contains(f.Subject, problem.Message) }) {
					findings = append(findings, model.Finding{
						Code: "condition-failed", Severity: model.BlockerIf(r.plan.Errored && result.Address.Kind != tfjson.CheckKindCheckBlock),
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
			Fix: "Pass Terraform's error text to: pvefleet explain",
		})
	case r.plan.Incomplete && !r.plan.Errored:
		findings = append(findings, model.Finding{
			Code: "plan-partial", Severity: model.Note, Message: "this plan covers only some resources, so other changes may remain",
		})
	}
	findings = append(append(findings, r.findings...), r.ignoredMistakes()...)
	check.Sort(findings)
	return findings
}

// ignoredMistakes returns mistakes in the files that Terraform ignores, such as a duplicate key.
func (r *reviewer) ignoredMistakes() (findings []model.Finding) {
	if r.Root == nil || r.plan.Errored {
		return nil
	}
	for _, finding := range r.Root.Findings() {
		if slices.Contains(ignoredByTerraform, finding.Code) {
			finding.Severity = model.Warning
			findings = append(findings, finding)
		}
	}
	return findings
}

var ignoredByTerraform = []string{"duplicate-key", "unknown-field", config.CodeTerragrunt}
