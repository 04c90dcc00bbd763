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
)

// Leads reports whether a finding is shown first, even before blockers.
func Leads(finding model.Finding) bool {
	return slices.Contains([]string{CodeWrongVarFile, CodeBehindUpstream, CodeNeverDeclared, CodePartial, CodePulledIn}, finding.Code)
}
