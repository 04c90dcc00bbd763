// Package tags is the Tags tab: the guests and totals of each tag, and warnings about inconsistent tags.
package tags

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/tagging"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// No screen has room for more names than this.
const namesShown = 30

type row struct {
	model.TagUse
	// group is set on the first tag of each prefix.
	group string
}

var columns = []kit.Column[row]{
	{Title: "PREFIX", Spare: 2, Cell: func(r row) kit.Cell { return kit.Cell{Text: r.group, Style: kit.Strong} }},
	{Title: "TAG", Min: 24, Cell: func(r row) kit.Cell { return kit.Cell{Text: r.Tag} }},
	{Title: "GUESTS", Right: true, Cell: func(r row) kit.Cell { return kit.Cell{Text: fmt.Sprint(len(r.Guests))} }},
	{Title: "CORES", Right: true, Cell: func(r row) kit.Cell { return kit.Cell{Text: fmt.Sprint(math.Round(r.Cores*10) / 10)} }},
	{Title: "MEMORY", Right: true, Cell: func(r row) kit.Cell { return kit.Cell{Text: r.Memory.String()} }},
	{Title: "DISK", Right: true, Cell: func(r row) kit.Cell { return kit.Cell{Text: r.Disk.String()} }},
	{Title: "NAMES", Min: 12, Spare: 1, Words: true, Cell: func(r row) kit.Cell { return kit.Cell{Text: r.names(), Style: kit.Dim} }},
}

func (r row) names() string { return strings.Join(r.Guests[:min(len(r.Guests), namesShown)], " ") }

type screen struct {
	fleet event.Fleet
	// The totals are calculated only when they are drawn.
	upToDate bool
	uses     []model.TagUse
	findings []model.Finding

	table  kit.Table[row]
	filter *kit.Filter
}

// New returns the tab.
func New() kit.Screen {
	s := &screen{table: kit.Table[row]{Columns: columns, Identity: func(r row) string { return r.Tag }}}
	s.filter = kit.NewFilter("part of a tag", s.list)
	return s
}

func (s *screen) Update(msg tea.Msg) tea.Cmd {
	s.filter.Update(msg)
	s.table.Mouse(msg, 1+len(s.filterLine()))
	if fleet, changed := msg.(event.Fleet); changed {
		s.fleet, s.upToDate = fleet, false
	}
	return nil
}

func (s *screen) recompute() {
	if !s.upToDate {
		s.uses, s.findings, s.upToDate = model.TagUses(s.fleet.Members, s.fleet.Live.Configs), model.TagFindings(s.fleet.Members), true
		s.list()
	}
}

func (s *screen) list() {
	var rows []row
	query, lastGroup := strings.ToLower(strings.TrimSpace(s.filter.Query())), ""
	for _, use := range s.uses {
		if !strings.Contains(use.Tag, query) {
			continue
		}
		next := row{TagUse: use}
		if group := cmp.Or(tagging.Prefix(use.Tag), "(none)"); group != lastGroup {
			next.group, lastGroup = group, group
		}
		rows = append(rows, next)
	}
	s.table.SetRows(rows)
}

// Typing implements kit.Typist.
func (s *screen) Typing() bool { return s.filter.Typing() }

func (s *screen) Keys() []kit.Binding {
	if s.filter.Typing() {
		return s.filter.Keys()
	}
	s.recompute()
	selected, exists := s.table.Selected()
	return slices.Concat([]kit.Binding{
		kit.Key("enter", "guests", "Show this tag's guests in the fleet", func() tea.Cmd {
			return tea.Sequence(kit.ShowTab(kit.FleetTab), kit.Send(event.FilterFleet{Query: "tag:" + selected.Tag}))
		}).Titled("Show its guests").Unless(!exists, "There is no tag in the list."),
		kit.Key("i", "warnings", "List every guest with inconsistent tags, and the fix", func() tea.Cmd {
			findings := s.findings
			return kit.Open(kit.NewPager("Inconsistent tags", func(width int) []string { return kit.Findings(findings, width) }))
		}).Titled("List inconsistent tags").Unless(len(s.findings) == 0, "No guest has inconsistent tags."),
	}, s.filter.Keys(), s.table.Keys())
}

func (s *screen) filterLine() []string {
	if s.filter.Active() {
		return []string{s.filter.View()}
	}
	return nil
}

func (s *screen) View(width, height int) string {
	s.recompute()
	if len(s.uses) == 0 {
		return kit.Title("Tags") + "\n\n No guest has a tag."
	}
	status := ""
	if len(s.findings) > 0 {
		status = kit.Caution.Of(model.Count(len(s.findings), "warning")) + " "
	}
	title := kit.Title("Tags") + kit.Dim.Of(" · "+model.Count(len(s.uses), "tag"))
	above, below := append([]string{kit.Spread(title, status, width)}, s.filterLine()...), []string{kit.Rule(width), " No tag matches."}
	if selected, exists := s.table.Selected(); exists {
		below = []string{kit.Heading(kit.Title(selected.Tag), width), kit.Fit(kit.Indent(selected.names()), width)}
	}
	below = append(below, s.warnings(width, max(height/4, height-len(above)-len(below)-len(s.table.Rows())-1))...)
	tableHeight := height - len(above) - len(below)
	return strings.Join(slices.Concat(above, kit.Box(s.table.View(width, tableHeight), width, tableHeight), below), "\n")
}

// warnings draws as many complete warnings as fit.
func (s *screen) warnings(width, room int) (lines []string) {
	for i, finding := range s.findings {
		whole, left := kit.Findings([]model.Finding{finding}, width), len(s.findings)-i
		if i > 0 && len(lines)+len(whole)+min(left-1, 1) > room {
			return append(lines, kit.Dim.Of(fmt.Sprintf("   and %d more", left)))
		}
		lines = append(lines, whole[:min(len(whole), max(room, 1))]...)
	}
	return lines
}
