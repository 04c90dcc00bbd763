package form

import (
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
)

// row is one line of a form: a field, the title of a section, or the line after a list or map that adds to it.
type row struct {
	editing.FormField
	isAddLine, isSectionTitle bool
	// raw is the value as written in the files. Text is the formatted value.
	raw string
	// element is the path of the nearest list element or map member that holds the field, or is the field.
	element       string
	elementInList bool
}

func rowsOf(fields []editing.FormField) []row {
	var rows, open []row
	closeTo := func(depth int) {
		for len(open) > 0 && open[len(open)-1].Depth >= depth {
			if heading := open[len(open)-1]; heading.Kind != editing.ObjectField {
				heading.isAddLine, heading.element = true, ""
				heading.Depth++
				rows = append(rows, heading)
			}
			open = open[:len(open)-1]
		}
	}
	for _, field := range fields {
		closeTo(field.Depth)
		r := row{FormField: field, raw: field.Text}
		r.Text = r.format(field.Text)
		if len(open) > 0 {
			parent := open[len(open)-1]
			r.element, r.elementInList = parent.element, parent.elementInList
			if parent.Kind != editing.ObjectField {
				r.element, r.elementInList = field.Path, parent.Kind == editing.ObjectListField
			}
		}
		if rows = append(rows, r); r.isHeading() {
			open = append(open, r)
		}
	}
	closeTo(0)
	return rows
}

// format normalises sizes and booleans to a form that can also be typed: 8G, true. Other text is unchanged.
func (r row) format(text string) string {
	if on, err := editing.ParseBool(text); r.Kind == editing.BoolField && err == nil {
		return strconv.FormatBool(on)
	}
	size, err := model.ParseSize(text, r.Unit)
	if !r.SureUnit || r.Kind == editing.ListField || err != nil || size == 0 {
		return text
	}
	if rounded, _ := model.ParseSize(size.String(), model.Byte); rounded == size {
		return size.String()
	}
	return strconv.FormatFloat(size.In(r.Unit), 'f', -1, 64) + r.unitLetter()
}

func (r row) unitLetter() string { return strings.TrimPrefix(r.Unit.String(), "1") }

func (r row) isHeading() bool {
	return !r.isAddLine && (r.Kind == editing.ObjectField || r.Kind == editing.ObjectListField || r.Kind == editing.MapField)
}

// takesText reports whether the row has a value to edit.
func (r row) takesText() bool { return r.Path != "" && !r.isAddLine && !r.isHeading() }

// selectable is false for headings on which no key does anything.
func (r row) selectable() bool { return !r.isSectionTitle && (!r.isHeading() || r.element == r.Path) }

func (r row) sameAs(other row) bool {
	return !other.isSectionTitle && r.Path == other.Path && r.isAddLine == other.isAddLine
}

// canShare reports whether the value can be changed either for this guest or where it comes from.
func (r row) canShare() bool { return r.takesText() && r.Source != "" && !r.OnlyShared }

// assignment converts typed text to an assignment. It returns false if the text changes nothing.
func (r row) assignment(text string) (editing.Assignment, bool) {
	trimmed := strings.TrimSpace(text)
	cleared := trimmed == "" && r.Kind != editing.ListField && !r.Required
	switch {
	case trimmed == strings.TrimSpace(r.Text), trimmed == strings.TrimSpace(r.raw), cleared && !r.Written:
		return editing.Assignment{}, false
	case cleared:
		return editing.Assignment{Field: r.Path, Operation: editing.Unset}, true
	}
	return editing.Assignment{Field: r.Path, Text: text, Shared: r.OnlyShared}, true
}
