// Package activity is the tab that lists the root's applies and the cluster's tasks.
package activity

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/redact"
	"pvefleet/ui/apply"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/operate"
	"pvefleet/ui/session"
)

const taskLogTimeout = 15 * time.Second

type tab struct {
	session *session.Session
	watch   *apply.Watch
	now     func() time.Time
	fleet   event.Fleet

	applies     []applyRow
	historyErr  error
	applyTable  kit.Table[applyRow]
	taskTable   kit.Table[taskRow]
	filter      *kit.Filter
	showsTasks  bool
	linesAbove  int
	needsRefill bool
}

type appliesRead struct {
	rows []applyRow
	err  error
}

// New returns the tab. It also follows any running apply for the whole console.
func New(s *session.Session) kit.Screen {
	t := &tab{session: s, watch: apply.NewWatch(s), now: time.Now}
	t.applyTable, t.taskTable = t.newApplyTable(), t.newTaskTable()
	t.filter = kit.NewFilter("a name, user, node or result", t.fill)
	return t
}

// End stops following the apply. The apply keeps running.
func (t *tab) End() { t.watch.End() }

func (t *tab) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Shown, event.Applying, event.StateChanged:
		return t.readApplies
	case appliesRead:
		t.applies, t.historyErr = msg.rows, msg.err
		t.applyTable.Columns = t.applyColumns()
		t.fill()
	case event.Fleet:
		// A folder with no root has no applies, so show the tasks.
		if errors.Is(msg.RootErr, config.ErrNoRoot) && !errors.Is(t.fleet.RootErr, config.ErrNoRoot) {
			t.showsTasks = true
		}
		t.fleet, t.needsRefill = msg, true
	case tea.MouseMsg:
		if t.showsTasks {
			t.taskTable.Mouse(msg, t.linesAbove)
		} else {
			t.applyTable.Mouse(msg, t.linesAbove)
		}
	}
	t.filter.Update(msg)
	return tea.Batch(t.watch.Update(msg), operate.Watch(t.watch.Context(), msg))
}

func (t *tab) readApplies() tea.Msg {
	applies, err := t.session.History().WithActions()
	rows := lists.Map(applies, newApplyRow)
	return appliesRead{rows, err}
}

func (t *tab) fill() {
	t.needsRefill = false
	refill(&t.applyTable, t.applies, t.filter.Query())
	refill(&t.taskTable, taskRows(t.fleet.Live), t.filter.Query())
}

// refill keeps the cursor on the newest row if it was there, so that new rows stay in view.
func refill[Row searchable](table *kit.Table[Row], rows []Row, query string) {
	if table.Position() == 0 {
		table.SetRows(nil)
	}
	table.SetRows(matching(rows, table.Columns, query))
}

// searchable is a row that the filter also finds by text that no column shows.
type searchable interface{ hiddenText() string }

// matching keeps the rows in which each word of the query is found.
func matching[Row searchable](rows []Row, columns []kit.Column[Row], query string) []Row {
	if strings.TrimSpace(query) == "" {
		return slices.Clone(rows)
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool {
		texts := []string{row.hiddenText()}
		for _, column := range columns {
			texts = append(texts, column.Cell(row).Text)
		}
		return !kit.Matches(query, texts...)
	})
}

func (t *tab) Typing() bool { return t.filter.Typing() }

func (t *tab) Keys() []kit.Binding {
	if t.filter.Typing() {
		return t.filter.Keys()
	}
	toggle := kit.Do(func() { t.showsTasks = !t.showsTasks })
	if t.showsTasks {
		row, exists := t.taskTable.Selected()
		return slices.Concat(t.taskTable.Keys(), []kit.Binding{
			kit.Key("enter", "log", "Show the task's log", func() tea.Cmd { return t.showTaskLog(row) }).Unless(!exists, "There is no task."),
			kit.Key("t", "applies", "Switch to the applies", toggle),
		}, t.filter.Keys())
	}
	row, exists := t.applyTable.Selected()
	return slices.Concat(t.applyTable.Keys(), []kit.Binding{
		kit.Key("enter", "open", "Show the apply: its steps, review and log", func() tea.Cmd { return t.open(row.Apply) }).
			Unless(!exists, "There is no apply."),
		apply.RestoreFromKey(t.session, row.Apply).Unless(!exists, "There is no apply.").Unless(row.IsAction(), "This is not an apply."),
		kit.Key("t", "cluster tasks", "Switch to the cluster's tasks", toggle),
	}, t.filter.Keys())
}

func (t *tab) open(run journal.Apply) tea.Cmd {
	if run.IsAction() {
		return operate.Open(t.session, run)
	}
	return t.watch.Open(run)
}

func (t *tab) showTaskLog(row taskRow) tea.Cmd {
	s := t.session
	read := func(ctx context.Context) ([]string, error) {
		cluster, err := s.Cluster()
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, taskLogTimeout)
		defer cancel()
		return cluster.TaskLog(ctx, row.Task)
	}
	return kit.Load("Reading the task's log", read, func(lines []string) tea.Cmd {
		log := s.Redactor.Text(strings.Join(lines, "\n"))
		var findings []model.Finding
		if row.Failed() {
			findings = s.Diagnose(s.Redactor.Text(row.Status))
		}
		return kit.Open(kit.NewPager(row.Action()+" "+row.target+" on "+row.Node+", by "+row.User, func(width int) []string {
			return append(kit.Findings(findings, width), kit.Paragraphs(log)(width)...)
		}))
	})
}

func (t *tab) View(width, height int) string {
	if t.needsRefill {
		t.fill()
	}
	lines := []string{t.heading(width)}
	if t.filter.Active() {
		lines = append(lines, t.filter.View())
	}
	if t.historyErr != nil && !t.showsTasks {
		lines = append(lines, kit.Message(model.Warning, t.historyErr.Error(), width)...)
	}
	t.linesAbove = len(lines)
	switch room := height - len(lines); {
	case t.showsTasks && len(t.taskTable.Rows()) > 0:
		selected, _ := t.taskTable.Selected()
		lines = append(lines, withFullText(t.taskTable.View(width, room), t.taskResult(selected).Text, width, room))
	case !t.showsTasks && len(t.applyTable.Rows()) > 0:
		selected, _ := t.applyTable.Selected()
		lines = append(lines, withFullText(t.applyTable.View(width, room), selected.changes, width, room))
	default:
		lines = append(lines, kit.Paragraphs("\n"+t.whyEmpty())(width)...)
	}
	return strings.Join(lines, "\n")
}

// withFullText adds the selected row's text below a table that has cut it, if there is room.
func withFullText(table, text string, width, height int) string {
	whole := kit.Paragraphs(text)(width)
	if strings.Contains(table, redact.Printable(text)) || strings.Count(table, "\n")+2+len(whole) > height {
		return table
	}
	return strings.Join(append([]string{table, kit.Rule(width)}, whole...), "\n")
}

func (t *tab) heading(width int) string {
	applies, tasks, age := kit.Accent.Of("[Applies]"), kit.Dim.Of(" Cluster tasks "), ""
	if t.showsTasks {
		applies, tasks = kit.Dim.Of(" Applies "), kit.Accent.Of("[Cluster tasks]")
		if live := t.fleet.Live; live.Stale {
			age = kit.Caution.Of("as of " + t.ago(live.Snapshot.At) + " ")
		}
	}
	return kit.Spread(" "+applies+" "+tasks, age, width)
}

func (t *tab) whyEmpty() string {
	switch {
	case t.filter.Query() != "":
		return "Nothing matches the filter."
	case !t.showsTasks:
		return "pvefleet has run no apply in this root on this machine. Plan on tab 4, and apply from there."
	case t.fleet.Live.Err != nil:
		return "The cluster's tasks cannot be read: " + t.session.Redactor.Own(t.fleet.Live.Err.Error())
	case t.fleet.Live.Snapshot.At.IsZero():
		return "The cluster has not answered yet."
	}
	return "The cluster lists no recent task. Without Sys.Audit, only your own are listed."
}

func (t *tab) ago(at time.Time) string { return model.Ago(t.now().Sub(at)) }
