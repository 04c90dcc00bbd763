package review

import (
	"slices"

	"pvefleet/model"
)

// The codes of the findings that doubt the plan as a whole, since it may come from the wrong files.
const (
	CodeWrongVarFile   = "wrong-var-file"
	CodeBehindUpstream = "behind-upstream"
	CodeNeverDeclared  = "never-declared"
)

// Leads reports whether a finding is said before all else, blockers included.
func Leads(finding model.Finding) bool {
	return slices.Contains([]string{CodeWrongVarFile, CodeBehindUpstream, CodeNeverDeclared, CodePartial, CodePulledIn}, finding.Code)
}
