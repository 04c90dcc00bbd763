package kit

import (
	"strings"

	"pvefleet/model/redact"
)

// Diff draws a unified diff. Changed lines wrap, since the change may be at their end.
func Diff(diff string, width int) []string {
	var lines []string
	for line := range strings.Lines(redact.PrintableLines(diff)) {
		line = strings.TrimRight(line, "\n")
		var style Style
		switch {
		case strings.HasPrefix(line, "--- ") || strings.HasPrefix(line, "+++ "):
			style = Strong
		case strings.HasPrefix(line, "+"):
			style = Good
		case strings.HasPrefix(line, "-"):
			style = Danger
		case strings.HasPrefix(line, "@@"):
			style = Dim
		default:
			lines = append(lines, Fit(" "+strings.ReplaceAll(line, "\t", "    "), width))
			continue
		}
		lines = append(lines, style.Lines(Wrap(" "+line, width, 4))...)
	}
	return lines
}
