package review

import (
	"slices"

	"pvefleet/model"
)

// The codes of the findings that suggest the plan was made from the wrong files.
const (
	CodeWrongVarFile   = "wrong-var-file"
	CodeBehindUpstream = "behind-upstream"
	CodeNeverDeclared  = "never-declared"
	CodeInOtherRoot    = "declared-in-other-root"
)

// Leads reports whether a finding is shown first, even before blockers.
func Leads(finding model.Finding) bool {
	leading := []string{CodeWrongVarFile, CodeBehindUpstream, CodeNeverDeclared, CodeInOtherRoot, CodePartial, CodePulledIn}
	return slices.Contains(leading, finding.Code)
}
