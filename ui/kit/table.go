package kit

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
)

// Cell is one value of a table. Its text is made printable, so it may come from a guest.
type Cell struct {
	Text  string
	Style Style
}

// Column says how a table shows one property of its rows.
type Column[Row any] struct {
	Title string
	Cell  func(Row) Cell
	// Min is the width that the column may be cut down to. Zero means that it is never cut.
	Min   int
	Right bool
	// Spare ranks the columns that are left out on a narrow screen, highest first. Zero always stays.
	Spare int
}

// Table is a windowed list whose selection stays on its row when the rows change.
// Only the rows in view are drawn, so its cost does not grow with their number.
type Table[Row any] struct {
	Columns  []Column[Row]
	Identity func(Row) string
	// Marked, if set, says which rows carry a mark.
	Marked func(Row) bool

	rows        []Row
	cursor, top int
	page        int
	// widest only grows, so that columns stand still while the list scrolls.
	widest []int
}

const (
	gutterWidth = 3
	columnGap   = 2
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
		Key("up k", "", "Move up", by(-1)),
		Key("down j", "", "Move down", by(1)),
		Key("pgup ctrl+b", "", "Move up a page", by(-page)),
		Key("pgdown ctrl+f", "", "Move down a page", by(page)),
		Key("home g", "", "Go to the top", by(-length)),
		Key("end G", "", "Go to the end", by(length)),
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
	grid := make([][]Cell, len(visible)+1)
	t.widest = append(t.widest, make([]int, max(len(t.Columns)-len(t.widest), 0))...)
	for c, column := range t.Columns {
		grid[0] = append(grid[0], Cell{column.Title, Dim})
		t.widest[c] = max(t.widest[c], Width(column.Title))
		for r, row := range visible {
			cell := column.Cell(row)
			cell.Text = redact.Printable(cell.Text)
			grid[r+1] = append(grid[r+1], cell)
			t.widest[c] = max(t.widest[c], Width(cell.Text))
		}
	}
	widths := t.columnWidths(width - gutterWidth)
	lines := []string{"   " + t.line(grid[0], widths)}
	for r, row := range visible {
		mark, pointer := " ", " "
		if t.Marked != nil && t.Marked(row) {
			mark = Accent.Of("*")
		}
		if t.top+r == t.cursor {
			pointer = Accent.Of("▸")
			grid[r+1][0].Style = Accent
		}
		lines = append(lines, mark+pointer+" "+t.line(grid[r+1], widths))
	}
	return strings.Join(lines, "\n")
}

func (t *Table[Row]) line(cells []Cell, widths []int) string {
	var parts []string
	for c, cell := range cells {
		if widths[c] == 0 {
			continue
		}
		text := cell.Style.Of(cell.Text)
		if t.Columns[c].Right {
			text = strings.Repeat(" ", max(widths[c]-Width(cell.Text), 0)) + text
		}
		parts = append(parts, Fit(text, widths[c]))
	}
	return strings.Join(parts, strings.Repeat(" ", columnGap))
}

// columnWidths leaves out spare columns until the rest fit when cut to their
// minimum, and then shares out what room remains. Zero hides a column.
func (t *Table[Row]) columnWidths(room int) []int {
	widths := slices.Clone(t.widest[:len(t.Columns)])
	room += columnGap
	for c, column := range t.Columns {
		if column.Min > 0 {
			widths[c] = min(widths[c], column.Min)
		}
		room -= widths[c] + columnGap
	}
	for room < 0 {
		spare := -1
		for c, column := range t.Columns {
			if widths[c] > 0 && column.Spare > 0 && (spare < 0 || column.Spare >= t.Columns[spare].Spare) {
				spare = c
			}
		}
		if spare < 0 {
			break
		}
		room += widths[spare] + columnGap
		widths[spare] = 0
	}
	for grew := true; grew; {
		grew = false
		for c := range widths {
			if room > 0 && widths[c] > 0 && widths[c] < t.widest[c] {
				widths[c]++
				room--
				grew = true
			}
		}
	}
	return widths
}
