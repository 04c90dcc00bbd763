package kit

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// A view is a string, so that screens can wrap one another. Scroll positions and border notes are embedded
// in it as zero-width marks, which Pane removes. Printable text cannot contain a mark.
const (
	scrollMark = "\x1b_scroll "
	markEnd    = "\x1b\\"
	edgeMark   = "\x1b_edge" + markEnd
)

var (
	divider   = Dim.Of("│")
	ruleStart = Dim.sgr.String() + "─"
)

// Scrolled joins the lines of a window on a list, and has Pane draw its scroll bar and position.
// above, shown and total count the entries above the window, in it, and in the whole list.
func Scrolled(lines []string, above, shown, total int) string {
	if shown >= total || len(lines) == 0 {
		return strings.Join(lines, "\n")
	}
	first := fmt.Sprintf("%s%s%d %d %d %d%s", lines[0], scrollMark, above, shown, total, len(lines), markEnd)
	return strings.Join(append([]string{first}, lines[1:]...), "\n")
}

// Edge returns a note for the pane's lower border. Append it to a view: it takes none of its lines.
func Edge(note string) string {
	if note == "" {
		return ""
	}
	return "\n" + edgeMark + note
}

// Heading returns a rule with a title on it, which starts a part of a pane.
func Heading(title string, width int) string {
	return labelledRule(ansi.Truncate(title, max(width-6, 0), "…"), "", width, Dim)
}

// Pane draws a border round a view that is two cells narrower and one line lower than the pane.
// The view's first line becomes the top border. Its rules, and the line that Beside draws, join the border.
func Pane(view string, width, height int, border Style) []string {
	parts := strings.Split(view, "\n"+edgeMark)
	p := pane{border: border, width: width - 2}
	lines := strings.Split(parts[0], "\n")
	lines = append(lines, make([]string, max(height-1-len(lines), 0))...)[:max(height-1, 1)]
	var columns []string
	for y, line := range lines {
		columns = strings.Split(Fit(p.takeScrollBars(line, y), p.width), divider)
		if y == 0 {
			lines[y] = p.top(columns)
		} else {
			lines[y] = p.row(columns, y)
		}
	}
	return append(lines, p.bottom(columns, strings.Join(parts[1:], Dim.Of(" · "))))
}

type pane struct {
	border Style
	width  int
	bars   []scrollBar
}

// scrollBar is drawn on the border to the right of one of the pane's columns.
type scrollBar struct {
	column              int
	above, shown, total int
	// The thumb covers the lines from first up to end.
	first, end int
}

func (p *pane) takeScrollBars(line string, y int) string {
	for {
		before, rest, marked := strings.Cut(line, scrollMark)
		if !marked {
			return line
		}
		numbers, after, _ := strings.Cut(rest, markEnd)
		line = before + after
		bar, track := scrollBar{column: strings.Count(before, divider)}, 0
		if _, err := fmt.Sscan(numbers, &bar.above, &bar.shown, &bar.total, &track); err == nil {
			thumb := max(track*bar.shown/bar.total, 1)
			bar.first = y + (track-thumb)*bar.above/(bar.total-bar.shown)
			bar.end = bar.first + thumb
			p.bars = append(p.bars, bar)
		}
	}
}

func (p *pane) top(columns []string) string {
	titles := make([]string, len(columns))
	for c, column := range columns {
		title, status := splitAtWidestGap(column)
		if titles[c] = labelledRule(title, status, Width(column), p.border); Width(titles[c]) > Width(column) {
			titles[c] = column
		}
	}
	return p.border.Of("╭") + strings.Join(titles, p.border.Of("┬")) + p.border.Of("╮")
}

func (p *pane) row(columns []string, y int) string {
	var line strings.Builder
	ruleOnLeft := false
	for c, column := range append(columns, "") {
		isRule := strings.HasPrefix(column, ruleStart)
		if isRule {
			column = strings.ReplaceAll(column, ruleStart, p.border.sgr.String()+"─")
		}
		line.WriteString(p.verticalBorder(c-1, y, ruleOnLeft, isRule))
		line.WriteString(column)
		ruleOnLeft = isRule
	}
	return line.String()
}

// verticalBorder draws one cell of the line to the right of a column.
func (p *pane) verticalBorder(column, y int, ruleOnLeft, ruleOnRight bool) string {
	for _, bar := range p.bars {
		if bar.column == column && y >= bar.first && y < bar.end {
			return "┃"
		}
	}
	switch {
	case ruleOnLeft && ruleOnRight:
		return p.border.Of("┼")
	case ruleOnLeft:
		return p.border.Of("┤")
	case ruleOnRight:
		return p.border.Of("├")
	}
	return p.border.Of("│")
}

func (p *pane) bottom(columns []string, note string) string {
	edges := make([]string, len(columns))
	for c, column := range columns {
		position, width := "", Width(column)
		for _, bar := range p.bars {
			if min(bar.column, len(columns)-1) == c {
				position = fmt.Sprintf("%d–%d/%d", bar.above+1, bar.above+bar.shown, bar.total)
			}
		}
		edges[c] = labelledRule(ansi.Truncate(note, max(width-Width(position)-7, 0), "…"), position, width, p.border)
		note = ""
	}
	return p.border.Of("╰") + strings.Join(edges, p.border.Of("┴")) + p.border.Of("╯")
}

// labelledRule draws a horizontal line with a text near each end. It is wider than asked if they do not fit.
func labelledRule(left, right string, width int, line Style) string {
	left, right = padded(left), padded(right)
	return line.Of("─") + left + line.Of(strings.Repeat("─", max(width-2-Width(left)-Width(right), 1))) + right + line.Of("─")
}

func padded(text string) string {
	plain := ansi.Strip(text)
	if strings.TrimSpace(plain) == "" {
		return ""
	}
	if !strings.HasPrefix(plain, " ") {
		text = " " + text
	}
	if !strings.HasSuffix(plain, " ") {
		text += " "
	}
	return text
}

// splitAtWidestGap splits a line that Spread or Fit has padded with spaces.
func splitAtWidestGap(line string) (left, right string) {
	end, widest, run := 0, 0, 0
	for i := range len(line) {
		if run++; line[i] != ' ' {
			run = 0
		} else if run >= widest {
			end, widest = i+1, run
		}
	}
	return line[:end-widest], line[end:]
}
