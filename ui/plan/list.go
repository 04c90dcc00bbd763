package plan

import (
	"slices"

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
	// Rows differ in height, so a page has no fixed row count. It starts where the last page ended.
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

// seek moves the cursor to the next matching row, and wraps at the end.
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

// view draws the rows around the cursor. below returns the lines that follow the selected row.
func (l *list) view(width, height int, below func(item, int) []string) string {
	l.width, l.drawn = width, nil
	if len(l.rows) == 0 {
		return ""
	}
	draw := func(row int) []string { return l.drawRow(row, width, below) }
	lines := l.window(height, draw)
	lines, l.drawn = lines[:min(len(lines), height)], l.drawn[:min(len(lines), height)]
	last := l.drawn[len(l.drawn)-1]
	// A row that is cut off does not count as shown, unless it is the only one.
	if last > l.top && len(l.drawn)-slices.Index(l.drawn, last) < len(draw(last)) {
		last--
	}
	return kit.Scrolled(lines, l.top, last-l.top+1, len(l.rows))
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
	first := fold + lines[0]
	for i, line := range lines {
		lines[i], fold = cursor+fold+line, " "
	}
	if row == l.cursor {
		lines[0] = kit.RowBar(first, width)
	}
	return lines
}
