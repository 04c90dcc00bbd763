package fleet

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/roots"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// All is one list of the guests of several roots. Each root's frame shows it as its Fleet tab,
// and the actions are those of an ordinary Fleet tab of the selected guest's root.
type All struct {
	list *screen
	tabs []*rootTab
	// adopter is the root that acts on the unmanaged guests of its cluster.
	adopter int
	// clusters is the number of clusters that the roots are on.
	clusters int
}

// rootTab is the Fleet tab of one root.
type rootTab struct {
	all *All
	at  int
	// own has the root's rows, and provides the actions on them. It is never drawn.
	own *screen
	// latest is the fleet that the next Rebuild shows.
	latest        event.Fleet
	name, cluster string
	// clusterAt is the position of the first root on the same cluster.
	clusterAt int
}

// NewAll returns the list for count roots. Call Tab for each of them.
func NewAll(count int) *All {
	list := New(nil).(*screen)
	list.filter = kit.NewFilter("text  root:prod  tag:role-web  node:pve1  status:running  is:edited", list.applyFilter)
	list.withRoots = true
	return &All{list: list, tabs: make([]*rootTab, count)}
}

// Tab returns the Fleet tab of the root at a position, which replaces any earlier one.
func (a *All) Tab(at int, s *session.Session) kit.Screen {
	own := New(s).(*screen)
	own.actionsOnly = true
	a.tabs[at] = &rootTab{all: a, at: at, own: own, name: s.RootName()}
	return a.tabs[at]
}

// Selected returns the position of the root of the row under the cursor, if there is a row.
func (a *All) Selected() (at int, exists bool) {
	selected, exists := a.list.table.Selected()
	if !exists {
		return 0, false
	}
	return selected.from.at, true
}

// Select puts the cursor on the first row of a root, unless it is on one of its rows.
func (a *All) Select(at int) {
	if selected, exists := a.Selected(); !exists || selected != at {
		a.reveal(func(r row) bool { return r.from.at == at })
	}
}

// reveal selects the first matching row, and clears the filter if it hides every match.
func (a *All) reveal(fits func(row) bool) {
	list := a.list
	if !slices.ContainsFunc(list.table.Rows(), fits) && slices.ContainsFunc(list.all, fits) {
		list.filter.Set("")
	}
	if at := slices.IndexFunc(list.table.Rows(), fits); at >= 0 {
		list.table.Select(list.table.Rows()[at].Identity())
	}
}

// Rebuild shows what the roots have sent since it was last called.
func (a *All) Rebuild() {
	views := make([]roots.View, len(a.tabs))
	for i, p := range a.tabs {
		views[i] = roots.View{Name: p.name, Members: p.latest.Members}
		// Until the root has been read, Connection would have to read it.
		if p.latest.Root != nil || p.latest.RootErr != nil {
			views[i].Cluster = roots.ClusterAt(p.own.session.Connection(), p.latest.Live.Cluster)
		}
	}
	a.clusters = 0
	for i, first := range roots.Clusters(views) {
		a.tabs[i].clusterAt, a.tabs[i].cluster = first, strings.TrimSuffix(views[first].Cluster.Name(), ":8006")
		if first == i && a.tabs[i].cluster != "" {
			a.clusters++
		}
	}
	members := make([][]model.Member, len(a.tabs))
	for _, place := range roots.Combine(views, a.adopter) {
		member := views[place.View].Members[place.Member]
		if place.Namesake {
			member.Live = nil
		}
		members[place.View] = append(members[place.View], member)
	}
	a.list.all, a.list.fleet = nil, event.Fleet{Live: a.tabs[0].latest.Live}
	for i, p := range a.tabs {
		a.list.all = append(a.list.all, p.rows(members[i])...)
		// A column that any cluster can fill stays, whichever root is selected.
		if p.latest.Live.Err == nil || p.latest.Live.Stale {
			a.list.fleet.Live.Err = nil
		}
	}
	a.list.measureRoots()
	a.list.sortAndFilter()
}

// rows keeps each root's guests together, before all unmanaged ones. A root with no guest gets a placeholder row.
func (p *rootTab) rows(members []model.Member) []row {
	shown := p.latest
	shown.Members = members
	rows, hasOwn := rowsOf(shown), false
	for i := range rows {
		r := &rows[i]
		r.from, r.scope = p, p.name+" "
		if r.Address() != "" {
			r.group, hasOwn = r.group+2*p.at, true
		} else {
			r.group, r.scope = r.group+2*(len(p.all.tabs)+p.clusterAt), "/"+strconv.Itoa(p.clusterAt)+" "
		}
	}
	p.own.fleet, p.own.all, p.own.pending = p.latest, rows, pendingOf(rows, nil)
	if hasOwn {
		return rows
	}
	words, sentence := p.whyEmpty()
	empty := row{Member: &model.Member{Sync: words}, from: p, scope: placeholderScope + p.name, group: 2 * p.at, placeholder: sentence}
	return append(slices.Clip(rows), empty)
}

// whyEmpty returns a few words for the table, and a sentence for the line below it.
func (p *rootTab) whyEmpty() (words model.Sync, sentence string) {
	fleet := p.latest
	switch {
	case fleet.RootErr != nil:
		return "unreadable", "The files of this root cannot be read. Press ! to see why."
	case len(p.own.session.VarFileChoices()) > 0:
		return "needs a file", needsVarFile
	case fleet.Root == nil:
		return "reading…", "Reading the files…"
	}
	return "no guests", noGuestsYet
}

func (p *rootTab) Update(msg tea.Msg) tea.Cmd {
	list := p.all.list
	switch msg := msg.(type) {
	case event.Fleet:
		p.latest = msg
	case event.SelectGuest:
		p.all.reveal(func(r row) bool { return r.from == p && r.Address() == msg.Address })
	case event.FilterFleet:
		// The other tabs show one cluster.
		if p.all.clusters > 1 && p.cluster != "" {
			msg.Query = "cluster:" + p.cluster + " " + msg.Query
		}
		return list.Update(msg)
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg:
		return list.Update(msg)
	default:
		list.filter.Update(msg)
		return p.own.Update(msg)
	}
	return nil
}

func (p *rootTab) Typing() bool { return p.all.list.Typing() }

// Subject implements kit.Subject.
func (p *rootTab) Subject() string {
	if subject := p.all.list.Subject(); subject != "" && len(p.all.markedRoots()) <= 1 {
		return subject
	} else if subject != "" {
		return subject + " in " + model.Count(len(p.all.markedRoots()), "root")
	}
	return p.name
}

func (p *rootTab) View(width, height int) string {
	a := p.all
	a.dropPlaceholderMarks()
	view := a.list.View(width, height)
	visible := make([][]int, len(a.tabs))
	for _, r := range a.list.table.Visible() {
		if r.Live != nil {
			visible[r.from.at] = append(visible[r.from.at], r.Live.VMID)
		}
	}
	for i, each := range a.tabs {
		each.own.prioritize(visible[i])
	}
	return view
}

func (a *All) dropPlaceholderMarks() {
	maps.DeleteFunc(a.list.marked, func(identity string, _ bool) bool { return strings.HasPrefix(identity, placeholderScope) })
}
