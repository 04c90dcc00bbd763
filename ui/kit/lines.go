package kit

import (
	"slices"
	"strings"

	"pvefleet/model"
)

// Lines returns each line in the style.
func (s Style) Lines(lines []string) []string {
	styled := slices.Clone(lines)
	for i, line := range styled {
		styled[i] = s.Of(line)
	}
	return styled
}

// Shift moves lines to the right.
func Shift(cells int, lines []string) []string {
	shifted := slices.Clone(lines)
	for i, line := range shifted {
		shifted[i] = strings.Repeat(" ", cells) + line
	}
	return shifted
}

// WrapWords wraps at spaces where it can, so that a name such as web-01 stays in one piece. Empty text has no lines.
func WrapWords(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && Width(lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, Wrap(word, width, 0)...)
		}
	}
	return lines
}

// Labelled puts text after a label, and wraps it in its own column. A label that leaves too little room gets a line to itself.
func Labelled(label, text string, width int) []string {
	indent := Width(label)
	if indent+Width(text) > width && indent > width/2 {
		return append(Wrap(strings.TrimRight(label, " "), width, 0), Wrap("   "+text, width, 0)...)
	}
	lines := Wrap(text, width-indent, 0)
	for i := range lines {
		lines[i], label = label+lines[i], strings.Repeat(" ", indent)
	}
	return lines
}

// Widest returns the width of a column that fits the text of every item.
func Widest[Item any](items []Item, text func(Item) string) (width int) {
	for _, item := range items {
		width = max(width, Width(text(item)))
	}
	return width
}

// Message draws one message as Findings would.
func Message(severity model.Severity, text string, width int) []string {
	return Findings([]model.Finding{{Severity: severity, Message: text}}, width)
}
