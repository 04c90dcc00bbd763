package plan

import (
	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/ui/kit"
)

// drawFinding adds the key that fixes a plan made from outdated or wrong files.
func drawFinding(finding model.Finding, width int) []string {
	lines := kit.Findings([]model.Finding{finding}, width)
	switch finding.Code {
	case review.CodeBehindUpstream, review.CodeNeverDeclared:
		return append(lines, wrap(5, kit.Accent.Of(":fetch")+"  run git fetch now", width)...)
	case review.CodeWrongVarFile:
		return append(lines, wrap(5, kit.Accent.Of("w")+"  on the Fleet tab: switch the variable file or the workspace", width)...)
	}
	return lines
}
