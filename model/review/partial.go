package review

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/lists"
	"pvefleet/model/tfaddr"
)

// The codes of the findings on a plan that has targets.
const (
	CodePartial  = "plan-partial"
	CodePulledIn = "target-pulls-in"
)

// MarkPartial adds leading findings: that the plan covers only these targets, and what else Terraform pulled in.
func (r *Review) MarkPartial(targets []string) {
	if len(targets) == 0 || r.Errored {
		return
	}
	leading := []model.Finding{{
		Code: CodePartial, Severity: model.Note,
		Message: "This plan is partial: it covers only its targets and what they need. Any other change stays pending",
	}}
	if pulled := r.beyond(targets); len(pulled) > 0 {
		leading = append(leading, pulledInFinding(pulled))
	}
	r.Findings = slices.Concat(leading, slices.DeleteFunc(r.Findings, func(f model.Finding) bool { return f.Code == CodePartial }))
}

func (r *Review) beyond(targets []string) []Change {
	exact := lists.Set(targets)
	return r.where(func(c Change) bool {
		return !exact[c.Address] && !exact[c.PreviousAddress] &&
			!slices.ContainsFunc(targets, func(target string) bool { return tfaddr.Within(c.Address, target) })
	})
}

func pulledInFinding(pulled []Change) model.Finding {
	finding := model.Finding{Code: CodePulledIn, Severity: model.Note}
	names := make([]string, len(pulled))
	for i, change := range pulled {
		names[i] = change.Name + " (" + string(change.Impact) + ")"
		if change.Impact == impact.Move || change.Impact == impact.Create && !change.Guest {
			continue
		}
		finding.Severity = model.Warning
		// replace_triggered_by fires only in the plan that changes the trigger.
		if !change.Guest {
			finding.Fix = "Plan everything if other guests use these: a replacement that they cause may not be planned again later."
		}
	}
	finding.Message = "Terraform's -target also pulls in " + listNames(names)
	return finding
}
