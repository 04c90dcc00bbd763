// Package fleet is the Fleet tab: every guest, with its declared, recorded and live views joined.
package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/lists"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

const (
	// paneFrom is the width from which the selected guest's summary is shown beside the table.
	paneFrom  = 148
	paneWidth = 40

	noGuestsYet = "This root declares no guest yet. Press a to add one."
)

type screen struct {
	session *session.Session
	fleet   event.Fleet
	// all holds every row in order, and the table those that pass the filter.
	all    []row
	table  kit.Table[row]
	filter *kit.Filter
	order  order
	marked map[string]bool
	// sizes and pending are calculated when the rows change, and not for each frame.
	sizes   sizes
	pending pending
	// actionsOnly is set on a copy that is never drawn, and only provides the actions on a guest.
	actionsOnly bool
	// withRoots is set for the list of all roots, which has a ROOT column.
	withRoots                bool
	rootWidth, rootNameWidth int
	// prioritized is the last argument of fleet.Prioritize.
	prioritized []int
}

// New returns the Fleet tab.
func New(s *session.Session) kit.Screen {
	fleet := &screen{session: s, marked: map[string]bool{}}
	fleet.table = kit.Table[row]{
		Identity: row.Identity,
		Marked:   func(r row) bool { return fleet.marked[r.Identity()] },
	}
	fleet.filter = kit.NewFilter("text  tag:role-web  node:pve1  status:running  is:edited  -is:template", fleet.applyFilter)
	return fleet
}

func (s *screen) Typing() bool { return s.filter.Typing() }

func (s *screen) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case event.Fleet:
		s.fleet, s.all = msg, rowsOf(msg)
		s.sortAndFilter()
	case event.FilterFleet:
		s.filter.Set(msg.Query)
	case event.SelectGuest:
		s.reveal(msg.Address)
	case tea.MouseMsg:
		s.table.Mouse(msg, 1)
	default:
		s.filter.Update(msg)
	}
	return nil
}

// reveal selects a guest, and drops a filter that hides it.
func (s *screen) reveal(address string) {
	at := slices.IndexFunc(s.all, func(r row) bool { return r.Address() == address })
	if at >= 0 && !s.table.Select(s.all[at].Identity()) {
		s.filter.Set("")
		s.table.Select(s.all[at].Identity())
	}
}

func (s *screen) sortAndFilter() {
	s.sizes.measure(s.all)
	s.order.sort(s.all)
	s.applyFilter()
}

func (s *screen) applyFilter() {
	query := parseQuery(s.filter.Query())
	selected, _ := s.table.Selected()
	shown := s.all
	if len(query) > 0 {
		shown = lists.Keep(s.all, query.matches)
	}
	s.table.SetRows(shown)
	s.pending = pendingOf(s.all, s.table.Rows())
	// A guest that was renamed, adopted or released has a new identity, but the same VMID.
	if now, exists := s.table.Selected(); exists && selected.Member != nil && now.Identity() != selected.Identity() &&
		selected.VMID() != 0 {
		if at := slices.IndexFunc(s.table.Rows(), selected.isSameGuest); at >= 0 {
			s.table.Select(s.table.Rows()[at].Identity())
		}
	}
}

// Subject implements kit.Subject.
func (s *screen) Subject() string {
	if marks := len(s.markedRows()); marks > 0 {
		return model.Count(marks, "marked guest")
	}
	if selected, exists := s.table.Selected(); exists {
		return selected.Name()
	}
	return ""
}

func (s *screen) View(width, height int) string {
	selected, exists := s.table.Selected()
	var view string
	if left := width - paneWidth - 1; exists && width >= paneFrom {
		view = kit.Beside(s.list(left, height, s.filter.Active()), pane(selected, paneWidth), left, paneWidth, height)
	} else {
		view = s.list(width, height, true)
	}
	s.prioritize(s.visibleVMIDs())
	return view + kit.Edge(s.pending.outOfView(s.table.Window()))
}

// list draws the title, the table and, if asked, the line under it.
func (s *screen) list(width, height int, withLastLine bool) string {
	var last []string
	if withLastLine {
		last = s.lastLines(width)
	}
	room := height - 1 - len(last)
	var body []string
	if len(s.table.Rows()) > 0 {
		s.table.Columns = s.withRootColumn(s.sizes.apply(s.order.columns(s.fleet), width-s.rootWidth), width)
		body = strings.Split(s.table.View(width, room), "\n")
	} else {
		body = kit.Paragraphs("\n" + s.emptyText())(width)
	}
	lines := slices.Concat([]string{s.title(width)}, body, make([]string, room))[:room+1]
	return strings.Join(append(lines, last...), "\n")
}

// lastLines returns one line, or up to three for a note, whose advice is at its end.
func (s *screen) lastLines(width int) []string {
	if s.filter.Active() {
		return []string{kit.Spread(s.filter.View(), kit.Dim.Of(parseQuery(s.filter.Query()).imageNote(s.all))+" ", width)}
	}
	selected, exists := s.table.Selected()
	if !exists {
		return []string{""}
	}
	lines := []string{" " + selected.firstNote(!s.table.Shows(backupTitle))}
	if len(selected.notes()) > 0 {
		lines = kit.Wrap(lines[0], width, 0)
	}
	return kit.Dim.Lines(lines[:min(len(lines), 3)])
}

func (s *screen) visibleVMIDs() (vmids []int) {
	for _, r := range s.table.Visible() {
		if r.Live != nil {
			vmids = append(vmids, r.Live.VMID)
		}
	}
	return vmids
}

// prioritize is called from View, because only View knows which rows are visible. It never blocks.
func (s *screen) prioritize(vmids []int) {
	if s.fleet.Prioritize != nil && !slices.Equal(vmids, s.prioritized) {
		s.prioritized = vmids
		s.fleet.Prioritize(vmids)
	}
}

func (s *screen) title(width int) string {
	count := model.Count(countGuests(s.all), "guest")
	if len(s.table.Rows()) != len(s.all) {
		count = fmt.Sprintf("%d of %s", countGuests(s.table.Rows()), count)
	}
	count = kit.Dim.Of(" · " + count)
	if marks := len(s.markedRows()); marks > 0 {
		count += kit.Dim.Of(" · ") + kit.Accent.Of(fmt.Sprint(marks, " marked"))
	}
	status := ""
	if s.pending.total > 0 {
		status = kit.Caution.Of(model.Count(s.pending.total, "edit")+" not applied") + " "
	}
	return kit.Spread(kit.Title("Fleet")+count, status, width)
}

func (s *screen) emptyText() string {
	switch {
	case len(s.all) > 0:
		return "No guest matches. " + parseQuery(s.filter.Query()).hint(s.all)
	case s.fleet.Root != nil:
		return noGuestsYet
	case errors.Is(s.fleet.RootErr, config.ErrTerragrunt) && (s.fleet.Prioritize == nil || s.fleet.Live.Err != nil):
		return s.session.Redactor.Own(s.fleet.RootErr.Error())
	case errors.Is(s.fleet.RootErr, config.ErrNoRoot) && s.fleet.Live.Err == nil && !s.fleet.Live.Snapshot.At.IsZero():
		return "The cluster lists no guest that these credentials may see. The Doctor tab checks their privileges."
	case errors.Is(s.fleet.RootErr, config.ErrNoRoot) && s.fleet.Prioritize != nil && s.fleet.Live.Err == nil:
		return "Reading the cluster…"
	case errors.Is(s.fleet.RootErr, config.ErrNoRoot) && s.fleet.Prioritize != nil:
		return "There are no guests to show: " + s.session.Redactor.Own(s.fleet.Live.Err.Error())
	case errors.Is(s.fleet.RootErr, config.ErrNoRoot):
		return `There are no Terraform files in this folder.

  pvefleet -C DIR     opens the root in DIR
  pvefleet init DIR   writes a new root for your cluster
  pvefleet demo       shows a simulated cluster

To look at a cluster with no root, set PROXMOX_VE_ENDPOINT and PROXMOX_VE_API_TOKEN.`
	case s.fleet.RootErr != nil:
		return s.session.Redactor.Own(s.fleet.RootErr.Error()) + "\n\nFix the file in your editor. It is read again as soon as you save it."
	default:
		return "Reading the files…"
	}
}

// markedRows returns the marked guests, also those that the filter hides.
func (s *screen) markedRows() []row {
	if len(s.marked) == 0 {
		return nil
	}
	return lists.Keep(s.all, func(r row) bool { return s.marked[r.Identity()] })
}
