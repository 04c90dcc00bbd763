package kit

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"pvefleet/model/redact"
)

// Cell is one value of a table. Its text is made printable, so it may come from a guest.
type Cell struct {
	Text  string
	Style Style
}

// Column describes how a table shows one property of its rows.
type Column[Row any] struct {
	Title string
	Cell  func(Row) Cell
	// Min is the width that the column may be cut down to. Zero means that it is never cut.
	Min int
	// Width, if set, is a fixed width, so that the column does not move when its cells change.
	Width int
	Right bool
	// Words marks a list of words, which is cut between two of them if the first one fits.
	Words bool
	// Spare ranks the columns that are left out on a narrow screen, highest first. Zero always stays.
	Spare int
}

// Table is a windowed list whose selection stays on its row when the rows change.
// Only the rows in view are drawn, so its cost does not grow with their number.
type Table[Row any] struct {
	Columns  []Column[Row]
	Identity func(Row) string
	// Marked, if set, reports whether a row is marked.
	Marked func(Row) bool

	rows        []Row
	cursor, top int
	page        int
	// widest only grows, so that columns do not move while the list scrolls.
	widest map[columnName]int
	layout layout
}

type columnName struct {
	at    int
	title string
}

const (
	gutterWidth = 1
	wheelStep   = 3
)

// SetRows replaces the rows.
func (t *Table[Row]) SetRows(rows []Row) {
	selected, had := t.Selected()
	offset := t.cursor - t.top
	t.rows = rows
	if had && t.Select(t.Identity(selected)) {
		t.top = t.cursor - offset
	}
	t.move(0)
}

// Rows returns all the rows.
func (t *Table[Row]) Rows() []Row { return t.rows }

// Selected returns the row under the cursor, if there are any rows.
func (t *Table[Row]) Selected() (row Row, ok bool) {
	if t.cursor >= len(t.rows) {
		return row, false
	}
	return t.rows[t.cursor], true
}

// Position returns the index of the selected row.
func (t *Table[Row]) Position() int { return t.cursor }

// Window returns the range of row indexes in view. end is exclusive.
func (t *Table[Row]) Window() (first, end int) {
	shown := len(t.Visible())
	return t.top, t.top + shown
}

// Select moves the cursor to a row, and reports whether it is there.
func (t *Table[Row]) Select(identity string) bool {
	at := slices.IndexFunc(t.rows, func(row Row) bool { return t.Identity(row) == identity })
	if at >= 0 {
		t.cursor = at
	}
	return at >= 0
}

// Next moves the cursor down a row.
func (t *Table[Row]) Next() { t.move(1) }

// Visible returns the rows in view, at the height that was last drawn.
func (t *Table[Row]) Visible() []Row {
	page := max(t.page, 1)
	t.top = max(min(t.top, t.cursor, len(t.rows)-page), t.cursor-page+1, 0)
	return t.rows[t.top:min(t.top+page, len(t.rows))]
}

func (t *Table[Row]) move(by int) {
	t.cursor = max(min(t.cursor+by, len(t.rows)-1), 0)
}

// Keys returns the bindings that move the cursor.
func (t *Table[Row]) Keys() []Binding {
	return MovementKeys(t.move, t.page, len(t.rows))
}

// MovementKeys returns the bindings that move through a list of this length, page rows at a time.
func MovementKeys(move func(by int), page, length int) []Binding {
	by := func(distance int) func() tea.Cmd { return Do(func() { move(distance) }) }
	return []Binding{
		Key("up k", "", "Move up", by(-1)).Unlist(),
		Key("down j", "", "Move down", by(1)).Unlist(),
		Key("pgup ctrl+b", "", "Move up a page", by(-page)).Unlist(),
		Key("pgdown ctrl+f", "", "Move down a page", by(page)).Unlist(),
		Key("home g", "", "Go to the top", by(-length)).Unlist(),
		Key("end G", "", "Go to the end", by(length)).Unlist(),
	}
}

// Mouse scrolls or selects. above is the number of lines that the screen draws above the table.
func (t *Table[Row]) Mouse(msg tea.Msg, above int) {
	t.move(WheelDistance(msg))
	if click, ok := msg.(tea.MouseClickMsg); ok {
		if line := click.Y - above - 1; line >= 0 && line < len(t.Visible()) {
			t.cursor = t.top + line
		}
	}
}

// WheelDistance returns the lines that a turn of the mouse wheel moves by, and 0 for any other message.
func WheelDistance(msg tea.Msg) int {
	wheel, _ := msg.(tea.MouseWheelMsg)
	switch wheel.Button {
	case tea.MouseWheelUp:
		return -wheelStep
	case tea.MouseWheelDown:
		return wheelStep
	default:
		return 0
	}
}

// View draws the titles and as many rows as fit.
func (t *Table[Row]) View(width, height int) string {
	t.page = max(height-1, 1)
	visible := t.Visible()
	t.layout = layOut(t.measure(visible), width-gutterWidth)
	titles := t.line(func(column *Column[Row]) Cell { return Cell{column.Title, Strong} })
	if len(visible) == 0 {
		return " " + titles
	}
	lines := make([]string, len(visible))
	for r, row := range visible {
		line := t.line(func(column *Column[Row]) Cell { return column.cell(row) })
		switch marked, selected := t.Marked != nil && t.Marked(row), t.top+r == t.cursor; {
		case marked && selected:
			lines[r] = strings.Replace(RowBar(line, width), "▌", "*", 1)
		case selected:
			lines[r] = RowBar(line, width)
		case marked:
			lines[r] = Accent.Inverted().Of("*") + line
		default:
			lines[r] = " " + line
		}
	}
	return " " + titles + "\n" + Scrolled(lines, t.top, len(visible), len(t.rows))
}

// Shows reports whether the last View had room for the column with this title.
func (t *Table[Row]) Shows(title string) bool {
	at := slices.IndexFunc(t.Columns, func(column Column[Row]) bool { return column.Title == title })
	return at >= 0 && at < len(t.layout.widths) && t.layout.widths[at] > 0
}

func (c *Column[Row]) cell(row Row) Cell {
	cell := c.Cell(row)
	cell.Text = redact.Printable(cell.Text)
	return cell
}

func (t *Table[Row]) measure(visible []Row) []columnSize {
	if t.widest == nil {
		t.widest = map[columnName]int{}
	}
	sizes := make([]columnSize, len(t.Columns))
	for c, column := range t.Columns {
		title, full := Width(column.Title), column.Width
		if full == 0 {
			name := columnName{c, column.Title}
			full = t.widest[name]
			for _, row := range visible {
				full = max(full, Width(column.cell(row).Text))
			}
			t.widest[name] = full
		}
		full = max(full, title)
		sizes[c] = columnSize{least: min(cmp.Or(column.Min, full), full), full: full, spare: column.Spare}
	}
	return sizes
}

func (t *Table[Row]) line(cellOf func(*Column[Row]) Cell) string {
	var line strings.Builder
	gap := 0
	for c, width := range t.layout.widths {
		if width == 0 {
			continue
		}
		cell := cellOf(&t.Columns[c])
		if t.Columns[c].Words {
			cell.Text = firstWords(cell.Text, width)
		}
		free := width - Width(cell.Text)
		if free < 0 {
			cell.Text, free = Fit(cell.Text, width), 0
		}
		if t.Columns[c].Right {
			gap, free = gap+free, 0
		}
		line.WriteString(strings.Repeat(" ", gap))
		line.WriteString(cell.Style.Of(cell.Text))
		gap = free + t.layout.gap
	}
	return line.String()
}

func firstWords(text string, width int) string {
	if end := strings.LastIndexByte(ansi.Truncate(text, width-1, ""), ' '); end > 0 && Width(text) > width {
		return text[:end] + " …"
	}
	return text
}
