package plan

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

// gutter is the width of the cursor and the fold mark.
const gutter = 2

// list is a window on items of several lines each. Only those in view are drawn.
type list struct {
	items []item
	// toggled holds the ids of the items that the user has folded or unfolded.
	toggled map[string]bool
	// rows are the items that no fold hides.
	rows        []item
	cursor, top int
	// drawn maps each line in view to its row.
	drawn []int
	width int
}

func newList() *list { return &list{toggled: map[string]bool{}} }

func (l *list) setItems(items []item) {
	l.items, l.cursor, l.top = items, 0, 0
	l.flatten()
}

func (l *list) flatten() {
	l.rows = nil
	var add func(items []item)
	add = func(items []item) {
		for _, item := range items {
			if l.rows = append(l.rows, item); !l.isFolded(item) {
				add(item.children)
			}
		}
	}
	add(l.items)
}

func (l *list) isFolded(i item) bool { return i.folded != l.toggled[i.id] }

func (l *list) selected() (item, bool) {
	if l.cursor >= len(l.rows) {
		return item{}, false
	}
	return l.rows[l.cursor], true
}

func (l *list) toggle() {
	if selected, ok := l.selected(); ok {
		l.toggled[selected.id] = !l.toggled[selected.id]
		l.flatten()
	}
}

// toggleAll unfolds everything, or else restores the folds that the review started with.
func (l *list) toggleAll() {
	selected, _ := l.selected()
	unfold := slices.ContainsFunc(l.rows, l.isFolded)
	clear(l.toggled)
	var open func(items []item)
	open = func(items []item) {
		for _, item := range items {
			l.toggled[item.id] = item.folded
			open(item.children)
		}
	}
	if unfold {
		open(l.items)
	}
	l.flatten()
	l.cursor = max(slices.IndexFunc(l.rows, func(row item) bool { return row.id == selected.id }), 0)
}

func (l *list) move(by int) { l.cursor = max(min(l.cursor+by, len(l.rows)-1), 0) }

func (l *list) keys() []kit.Binding {
	keys := kit.MovementKeys(l.move, 1, len(l.rows))
	// Rows differ in height, so a page is not a number of them: it starts where the last one ended.
	for i, key := range keys {
		switch {
		case len(l.drawn) == 0:
		case key.Keys[0] == "pgdown":
			keys[i].Run = kit.Do(func() {
				l.move(max(l.drawn[len(l.drawn)-1]-l.cursor, 1))
				l.top = l.cursor
			})
		case key.Keys[0] == "pgup":
			keys[i].Run = kit.Do(func() {
				l.move(min(l.top-l.cursor, -1))
				l.top = 0
			})
		}
	}
	return keys
}

// seek moves the cursor to the next row that is wanted, going round at the end.
func (l *list) seek(wanted func(item) bool) {
	for step := range l.rows {
		if row := (l.cursor + 1 + step) % len(l.rows); wanted(l.rows[row]) {
			l.cursor = row
			return
		}
	}
}

func (l *list) mouse(msg tea.Msg, above int) {
	l.move(kit.WheelDistance(msg))
	if click, ok := msg.(tea.MouseClickMsg); ok && click.X < l.width && click.Y >= above && click.Y-above < len(l.drawn) {
		l.cursor = min(l.drawn[click.Y-above], len(l.rows)-1)
	}
}

// view draws the rows around the cursor. below gives the lines that follow the selected row.
func (l *list) view(width, height int, below func(item, int) []string) string {
	l.width, l.drawn = width, nil
	if len(l.rows) == 0 {
		return ""
	}
	draw := func(row int) []string { return l.drawRow(row, width, below) }
	lines := l.window(height, draw)
	if last := l.drawn[len(l.drawn)-1]; l.top == 0 && last == len(l.rows)-1 && len(lines) <= height {
		return strings.Join(lines, "\n")
	}
	room := max(height-1, 1)
	lines = l.window(room, draw)
	l.drawn = l.drawn[:min(len(lines), room)]
	position := fmt.Sprintf(" ↑↓ %d of %d", l.cursor+1, len(l.rows))
	if more := len(l.rows) - 1 - l.drawn[len(l.drawn)-1]; more > 0 {
		position += fmt.Sprintf(", %d more below", more)
	}
	return strings.Join(append(kit.Box(strings.Join(lines, "\n"), width, room), kit.Dim.Of(position)), "\n")
}

// window scrolls the cursor's row into view, and draws rows until the height is passed.
func (l *list) window(height int, draw func(row int) []string) (lines []string) {
	first, used := l.cursor, len(draw(l.cursor))
	for first > l.top {
		if used += len(draw(first - 1)); used > height {
			break
		}
		first--
	}
	l.top, l.drawn = first, nil
	for row := first; row < len(l.rows) && len(lines) <= height; row++ {
		for _, line := range draw(row) {
			lines, l.drawn = append(lines, line), append(l.drawn, row)
		}
	}
	return lines
}

func (l *list) drawRow(row, width int, below func(item, int) []string) []string {
	item := l.rows[row]
	lines := item.draw(width - gutter)
	cursor, fold := " ", " "
	if row == l.cursor {
		cursor, lines = kit.Accent.Of("▌"), append(lines, below(item, width-gutter)...)
	}
	if len(item.children) > 0 {
		if fold = "▾"; l.isFolded(item) {
			fold = "▸"
		}
	}
	for i, line := range lines {
		lines[i], fold = cursor+fold+line, " "
	}
	return lines
}
