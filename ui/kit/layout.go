package kit

import (
	"math"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// Width returns the cells that a styled line takes.
func Width(line string) int {
	// Splitting a line into graphemes is most of a frame's cost. ASCII, styles and the console's own symbols do not need it.
	width, inStyle := 0, false
	for i, r := range line {
		switch {
		case inStyle && (r == '[' || r == ';' || r >= '0' && r <= '9'):
		case inStyle && r == 'm':
			inStyle = false
		case !inStyle && strings.HasPrefix(line[i:], "\x1b["):
			inStyle = true
		case !inStyle && (r >= ' ' && r <= '~' || r >= '─' && r <= '◯' || r == '·' || r == '–' || r == '…'):
			width++
		default:
			return ansi.StringWidth(line)
		}
	}
	return width
}

// Fit cuts or pads a styled line to exactly width cells.
func Fit(line string, width int) string {
	taken := Width(line)
	if taken > width {
		line = ansi.Truncate(line, max(width, 0), "…")
		taken = Width(line)
	}
	return line + strings.Repeat(" ", max(width-taken, 0))
}

// Spread puts left and right at the two ends of a line, cutting left if need be.
func Spread(left, right string, width int) string {
	if right == "" {
		return Fit(left, width)
	}
	return Fit(left, width-Width(right)-1) + " " + right
}

// Rule returns a horizontal line.
func Rule(width int) string { return Dim.Of(strings.Repeat("─", max(width, 0))) }

// Wrap breaks styled text into lines of at most width cells. Continuation
// lines keep the indent of the line that they continue, plus hang.
func Wrap(text string, width, hang int) []string {
	var lines []string
	width = max(width, 1)
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		if Width(line) <= width {
			lines = append(lines, line)
			continue
		}
		content := strings.TrimLeft(line, " ")
		margin := strings.Repeat(" ", min(len(line)-len(content), width/2))
		for part := range strings.SplitSeq(lipgloss.Wrap(content, max(width-len(margin)-hang, 1), ""), "\n") {
			lines = append(lines, margin+part)
			margin = strings.Repeat(" ", min(len(line)-len(content), width/2)+hang)
		}
	}
	return lines
}

// Box cuts or pads text to exactly height lines of width cells.
func Box(text string, width, height int) []string {
	lines := strings.Split(text, "\n")
	box := make([]string, max(height, 0))
	for i := range box {
		line := ""
		if i < len(lines) {
			line = lines[i]
		}
		box[i] = Fit(line, width)
	}
	return box
}

// Beside draws two panes with a line between them. They take one cell more than their widths.
func Beside(left, right string, leftWidth, rightWidth, height int) string {
	lines := Box(left, leftWidth, height)
	for i, line := range Box(right, rightWidth, height) {
		lines[i] += Dim.Of("│") + line
	}
	return strings.Join(lines, "\n")
}

// TwoColumns puts two lists of lines side by side, with no line between them.
func TwoColumns(left, right []string, leftWidth int) []string {
	lines := Box(strings.Join(left, "\n"), leftWidth, max(len(left), len(right)))
	for i, line := range right {
		lines[i] += line
	}
	return lines
}

// Bar draws a fraction between 0 and 1.
func Bar(fraction float64, width int) string {
	filled := filledCells(fraction, width)
	return graph.Of(strings.Repeat("█", filled)) + Dim.Of(strings.Repeat("░", width-filled))
}

// Gauge draws how full something is. Unlike bars, gauges on adjacent lines do not touch.
func Gauge(fraction float64, width int) string {
	filled := filledCells(fraction, width)
	return LoadStyle(fraction).Of(strings.Repeat("■", filled)) + Dim.Of(strings.Repeat("·", width-filled))
}

// LoadStyle returns the colour for a usage between 0 and 1.
func LoadStyle(fraction float64) Style {
	switch {
	case fraction >= 0.95:
		return Danger
	case fraction >= 0.8:
		return Caution
	}
	return Good
}

func filledCells(fraction float64, width int) int {
	if fraction > 0 {
		return int(math.Round(min(fraction, 1) * float64(width)))
	}
	return 0
}

// Findings draws each finding with its sign, and its fix below it.
func Findings(findings []model.Finding, width int) []string {
	var lines []string
	for _, finding := range findings {
		sign, style := SeverityMark(finding.Severity)
		lines = append(lines, Wrap(" "+style.Of(sign)+" "+indentFollowingLines(finding.Message), width, 2)...)
		if fix := fixOf(finding); fix != "" {
			// Wrap breaks at hyphens, which would split a command's flag or a guest's name.
			const unbroken = "\u2011"
			for _, line := range Wrap("   "+Dim.Of("Fix:")+" "+strings.ReplaceAll(indentFollowingLines(fix), "-", unbroken), width, 0) {
				lines = append(lines, strings.ReplaceAll(line, unbroken, "-"))
			}
		}
	}
	return lines
}

func indentFollowingLines(text string) string {
	return strings.ReplaceAll(redact.PrintableLines(text), "\n", "\n   ")
}

// Indent makes untrusted text printable, and indents each line by one space.
func Indent(text string) string {
	return " " + strings.ReplaceAll(redact.PrintableLines(strings.TrimRight(text, "\n")), "\n", "\n ")
}
