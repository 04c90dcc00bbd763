package review

import (
	"strings"

	"pvefleet/model/impact"
)

func (r *reviewer) referencesOf(s *subject, path string) []string {
	return r.plan.configuration.RootModule.references(blockOf(s.address), path)
}

// originOf names the place in the files that a difference comes from, or "".
func (r *reviewer) originOf(s *subject, difference impact.Difference) string {
	// The plan alone can name a variable only where it is all that feeds the attribute.
	if references := r.referencesOf(s, difference.Path); len(references) == 1 && strings.HasPrefix(references[0], "var.") {
		return references[0]
	}
	return ""
}
