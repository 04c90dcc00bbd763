package applying

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/review"
)

// outsideFindings returns the findings that do not come from the plan's JSON.
func (p *Planned) outsideFindings(warnings []model.Diagnostic) (findings []model.Finding) {
	var diagnostics []model.Diagnostic
	if failure, failed := errors.AsType[*model.TerraformError](p.Failure); failed {
		diagnostics = failure.Diagnostics
	}
	// The review reports these itself, more briefly.
	repeated := []string{"Some objects will no longer be managed by Terraform", "Resource going to be removed from the state"}
	if len(p.Options.Targets) > 0 {
		repeated = append(repeated, "Resource targeting is in effect")
	}
	findings = explain(slices.Concat(diagnostics, withoutWarnings(warnings, repeated...)), p.sources.Diagnose)
	findings = append(findings, findUnsavedState(p.sources.Dir).findings()...)
	if backup := p.terraform.OrphanedBackup(); backup != "" {
		findings = append(findings, model.Finding{
			Code: "empty-state", Severity: model.Blocker,
			Message: "The state file is empty and its backup is not, as after a run that was killed. " +
				"This plan does not see any of the existing guests",
			Fix: "Copy " + backup + " over the state file, and plan again.",
		})
	}
	for _, name := range []string{"TF_CLI_ARGS", "TF_CLI_ARGS_plan"} {
		if strings.Contains(os.Getenv(name), "-var") {
			findings = append(findings, model.Finding{
				Code: "variables-in-cli-args", Severity: model.Warning,
				Message: name + " passes variables to Terraform, and they may override the files that pvefleet shows and edits",
				Fix:     "Unset it, and pass the files to pvefleet with --var-file.",
			})
		}
	}
	return findings
}

func withoutWarnings(diagnostics []model.Diagnostic, summaries ...string) []model.Diagnostic {
	return slices.DeleteFunc(slices.Clone(diagnostics), func(d model.Diagnostic) bool {
		return d.Warning && slices.Contains(summaries, d.Summary)
	})
}

// explain turns diagnostics into findings with the original text, each followed by its cause and
// fix if known. A message that affects many resources is reported once.
func explain(diagnostics []model.Diagnostic, diagnose func(text string) []model.Finding) (findings []model.Finding) {
	type messageKey struct{ summary, detail string }
	counts := map[messageKey]int{}
	for _, d := range diagnostics {
		counts[messageKey{d.Summary, d.Detail}]++
	}
	for _, d := range diagnostics {
		count := counts[messageKey{d.Summary, d.Detail}]
		if count == 0 {
			continue
		}
		delete(counts, messageKey{d.Summary, d.Detail})
		finding := model.Finding{Code: "terraform-error", Severity: model.Blocker, Message: d.String(), Address: d.Address, Subject: d.Detail}
		if d.Warning {
			finding.Code, finding.Severity, finding.Message = "terraform-warning", model.Warning, d.Body()
		}
		if count > 1 && d.Address != "" {
			finding.Message += fmt.Sprintf("\n(and the same for %s)", model.Count(count-1, "other resource"))
		}
		if lock := d.HeldLock(); lock != nil {
			findings = append(findings, lockFinding(*lock))
			continue
		}
		findings = append(findings, finding)
		for _, diagnosis := range diagnose(d.String()) {
			if d.Warning {
				diagnosis.Severity = model.Warning
			}
			if !slices.ContainsFunc(findings, func(f model.Finding) bool { return f.Message == diagnosis.Message && f.Fix == diagnosis.Fix }) {
				findings = append(findings, diagnosis)
			}
		}
	}
	return findings
}

func unreadCluster(err error) model.Finding {
	return model.Finding{
		Code: review.CodeClusterNotRead, Severity: model.Warning,
		Message: "The cluster could not be read, so the checks that need it were skipped: " + err.Error(),
	}.Advising(model.Advice{Before: "To find out why, ", Command: model.CommandDoctor, After: "."})
}
