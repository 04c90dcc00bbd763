package form

import (
	"slices"

	"pvefleet/model/workflow/editing"
	"pvefleet/ui/report"
)

// sectionedRows lays a form out: first the lines that have no section, then each section under its title.
func sectionedRows(fields []editing.FormField) []row {
	var rows []row
	for _, section := range append([]editing.Section{""}, editing.Sections()...) {
		own := fieldsIn(fields, section)
		if len(own) > 0 && section != "" {
			title := report.Capitalize(string(section))
			rows = append(rows, row{FormField: editing.FormField{Label: title, Section: section, Depth: -1}, isSectionTitle: true})
		}
		rows = append(rows, rowsOf(own)...)
	}
	return rows
}

// fieldsIn returns the fields of a section. An object with members in several sections is a heading in each.
func fieldsIn(fields []editing.FormField, section editing.Section) (own []editing.FormField) {
	wanted := func(i int) bool {
		hasMembers := i+1 < len(fields) && fields[i+1].Depth > fields[i].Depth
		return fields[i].Section == section && (fields[i].Kind != editing.ObjectField || !hasMembers)
	}
	for _, i := range withHeadings(len(fields), func(i int) int { return fields[i].Depth }, wanted) {
		own = append(own, fields[i])
		own[len(own)-1].Section = section
	}
	return own
}

// withHeadings returns the positions of the wanted lines of an outline, and of their headings.
func withHeadings(length int, depth func(int) int, wanted func(int) bool) (kept []int) {
	// below is the depth of the last line that was kept, going upwards.
	below := -1
	for i := length - 1; i >= 0; i-- {
		if wanted(i) || depth(i) < below {
			kept, below = append(kept, i), depth(i)
		}
	}
	slices.Reverse(kept)
	return kept
}

// firstSafeRow returns the row that a form opens on: the first in which an accidental key press is harmless.
func firstSafeRow(rows []row) int {
	return max(slices.IndexFunc(rows, func(r row) bool { return r.takesText() && !r.Risky }), 0)
}
