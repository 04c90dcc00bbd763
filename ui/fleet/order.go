package fleet

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/config"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// order is how the rows are sorted. With no column, the root's own guests come first, by name.
type order struct {
	column   *column
	reversed bool
}

// sort is stable. SortStableFunc would move each of these large rows many more times.
func (o order) sort(rows []row) {
	for i := range rows {
		rows[i].position = i
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(o.compare(a, b), a.position-b.position) })
}

func (o order) compare(a, b row) int {
	var first int
	if o.column != nil {
		first = o.column.compare(a, b)
	} else {
		first = cmp.Compare(a.group, b.group)
	}
	if first == 0 {
		first = compareNames(a, b)
	}
	if o.reversed {
		return -first
	}
	return first
}

// columns keeps the sorted column on screen.
// It drops Terraform's where there is no root, and the backups' where there is no cluster.
func (o order) columns(fleet event.Fleet) (shown []kit.Column[row]) {
	noCluster := fleet.Live.Err != nil && fleet.Live.Snapshot.At.IsZero()
	for i, c := range columns {
		if c.Title == syncTitle && errors.Is(fleet.RootErr, config.ErrNoRoot) || c.Title == backupTitle && noCluster {
			continue
		}
		if o.column == &columns[i] {
			c.Spare = 0
			c.Title += map[bool]string{false: "↑", true: "↓"}[o.reversed]
		}
		shown = append(shown, c.Column)
	}
	return shown
}

func (s *screen) chooseOrder() tea.Cmd {
	choice := func(label string, c *column) kit.Choice {
		return kit.Choice{Label: label, Run: kit.Do(func() { s.sortBy(order{column: c}) })}
	}
	choices := []kit.Choice{choice("managed first", nil)}
	for i := range columns {
		choices = append(choices, choice(strings.ToLower(columns[i].Title), &columns[i]))
	}
	return kit.Open(kit.Menu(kit.Question{Title: "Sort the fleet", Ask: "By which column? O reverses the order."}, choices))
}

func (s *screen) reverseOrder() { s.sortBy(order{s.order.column, !s.order.reversed}) }

// sortBy sorts a copy, since the table may share the rows, and must still find the one that was selected.
func (s *screen) sortBy(o order) {
	s.order, s.all = o, slices.Clone(s.all)
	s.sortAndFilter()
}
