// Package nodes is the Nodes tab: the cluster's hosts, their guests and their free capacity.
package nodes

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// Proxmox adds a point to a node's history each minute.
const rereadAfter = time.Minute

type reader interface {
	NodeVersion(ctx context.Context, node string) (string, error)
	NodeHistory(ctx context.Context, node string) ([]model.Sample, error)
	Bridges(ctx context.Context, node string) ([]string, error)
}

// nodeInfo is queried from each node, only while the tab is in view.
type nodeInfo struct {
	node    string
	version string
	history []model.Sample
	bridges []string
	err     error
}

type row struct {
	model.Node
	// allocated and free count the pending edits.
	allocated model.Allocation
	free      model.Size
	// away counts the guests that a drain has moved off the node in the files. running counts those that really run on it.
	away     int
	running  int
	nodeInfo nodeInfo
	stale    bool
}

type screen struct {
	kit.Lifetime
	connect  func() (reader, error)
	session  *session.Session
	fleet    event.Fleet
	live     watching.View
	headroom headroom
	drains   drainsRead
	infos    map[string]nodeInfo
	readAt   time.Time
	// inView is set by drawing, and cleared by each new view of the cluster.
	inView bool

	table  kit.Table[row]
	filter *kit.Filter
	above  int
}

// New returns the tab.
func New(s *session.Session) kit.Screen {
	tab := newScreen(func() (reader, error) { return s.Cluster() })
	tab.session = s
	return tab
}

func newScreen(connect func() (reader, error)) *screen {
	s := &screen{connect: connect, infos: map[string]nodeInfo{}}
	s.table = kit.Table[row]{Identity: func(r row) string { return r.Name }}
	s.filter = kit.NewFilter("a node's name or status", s.list)
	return s
}

func (s *screen) Update(msg tea.Msg) tea.Cmd {
	s.filter.Update(msg)
	s.table.Mouse(msg, s.above)
	switch msg := msg.(type) {
	case event.Fleet:
		wasInView := s.inView
		s.fleet, s.live, s.inView, s.headroom = msg, msg.Live, false, headroom{}
		if wasInView {
			return tea.Batch(s.readIfDue(), s.readDrains())
		}
	case kit.Shown:
		return tea.Batch(s.readIfDue(), s.readDrains())
	case nodeInfo:
		s.infos[msg.node], s.headroom = msg, headroom{}
	case drainsRead:
		s.drains, s.headroom = msg, headroom{}
	}
	return nil
}

func (s *screen) list() {
	if s.headroom.Cluster == nil {
		s.headroom = headroomOf(s.fleet, s.infos)
	}
	var rows []row
	query := strings.ToLower(strings.TrimSpace(s.filter.Query()))
	for _, node := range s.live.Snapshot.Nodes {
		if strings.Contains(strings.ToLower(node.Name+" "+node.Status), query) {
			free, _ := s.headroom.Free(node.Name)
			rows = append(rows, row{
				Node: node, allocated: s.headroom.Given(node.Name), free: free, away: s.drains.away[node.Name],
				running: s.live.Snapshot.Allocated(node.Name).Running, nodeInfo: s.infos[node.Name], stale: s.live.Stale,
			})
		}
	}
	s.table.SetRows(rows)
}

func (s *screen) readIfDue() tea.Cmd {
	if s.live.Err != nil || len(s.live.Snapshot.Nodes) == 0 || time.Since(s.readAt) < rereadAfter {
		return nil
	}
	s.readAt = time.Now()
	var cmds []tea.Cmd
	for _, node := range s.live.Snapshot.Nodes {
		if node.Online() {
			cmds = append(cmds, func() tea.Msg { return s.read(node.Name) })
		}
	}
	return tea.Batch(cmds...)
}

func (s *screen) read(node string) nodeInfo {
	cluster, err := s.connect()
	if err != nil {
		return nodeInfo{node: node, err: err}
	}
	read := nodeInfo{node: node}
	// If the bridges cannot be read, the capacity check skips them.
	read.bridges, _ = cluster.Bridges(s.Context(), node)
	if read.version, read.err = cluster.NodeVersion(s.Context(), node); read.err == nil {
		read.history, read.err = cluster.NodeHistory(s.Context(), node)
	}
	return read
}

// Typing implements kit.Typist.
func (s *screen) Typing() bool { return s.filter.Typing() }

// Subject implements kit.Subject.
func (s *screen) Subject() string {
	selected, _ := s.table.Selected()
	return selected.Name
}

func (s *screen) Keys() []kit.Binding {
	if s.filter.Typing() {
		return s.filter.Keys()
	}
	const noNode = "There is no node in the list."
	s.list()
	selected, exists := s.table.Selected()
	return slices.Concat([]kit.Binding{
		kit.Key("enter", "guests", "Show this node's guests in the fleet", func() tea.Cmd {
			return tea.Sequence(kit.ShowTab(kit.FleetTab), kit.Send(event.FilterFleet{Query: "node:" + selected.Name}))
		}).Titled("Show its guests").Unless(!exists, noNode),
		kit.Key("i", "storage", "List the storage of the whole cluster", func() tea.Cmd {
			storages := s.live.Snapshot.DistinctStorages()
			return kit.Open(kit.NewPager("Storage (shared datastores are listed once)",
				func(width int) []string { return storageLines(storages, width) }))
		}).Titled("List all storage").Unless(len(s.live.Snapshot.Storages) == 0, "No datastore is listed. That needs Datastore.Audit."),
	}, s.drainKeys(selected, exists), s.filter.Keys(), s.table.Keys())
}

func (s *screen) View(width, height int) string {
	s.inView = true
	if s.live.Snapshot.At.IsZero() {
		return kit.Title("Nodes") + "\n" + strings.Join(kit.Paragraphs("\n"+whyEmpty(s.live.Err))(width), "\n")
	}
	s.list()
	lines := summary(s.live, s.headroom, width)
	if s.filter.Active() {
		lines = append(lines, s.filter.View())
	}
	s.above = len(lines)
	s.table.Columns = columns(width)
	tableHeight := min(len(s.table.Rows())+1, max(height/3, 4))
	lines = append(lines, strings.Split(s.table.View(width, tableHeight), "\n")...)
	if selected, exists := s.table.Selected(); exists {
		lines = append(lines, pane(selected, s.live, s.headroom, width, height-len(lines))...)
	}
	return strings.Join(lines[:min(len(lines), height)], "\n")
}
