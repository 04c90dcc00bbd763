package activity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/apply"
	"pvefleet/ui/kit"
	"pvefleet/ui/operate"
	"pvefleet/ui/report"
)

type applyRow struct {
	journal.Apply
	outcome journal.Outcome
	// changes names some of the guests, and guests all of them, for the filter.
	changes, guests string
}

// namesInARow is how many guests are named for each kind of change.
const namesInARow = 4

func newApplyRow(entry journal.Apply) applyRow {
	recap := applying.RecapOf(entry)
	row := applyRow{Apply: entry, outcome: entry.Outcome(), changes: entry.Summary, guests: strings.Join(recap.Guests, " ")}
	switch named := report.ByName(&recap.Review, namesInARow); {
	case named != "" && recap.BatchSize > 0:
		row.changes = fmt.Sprintf("%s · rolled, %d at a time", named, recap.BatchSize)
	case named != "":
		row.changes = named
	case entry.BackupOnly() && len(recap.Guests) > 1:
		row.changes = "back up " + model.FirstNames(recap.Guests, namesInARow)
	}
	return row
}

func (r applyRow) result() kit.Cell {
	if r.IsAction() {
		return operate.ResultCell(r.outcome.Result)
	}
	return apply.RunCell(r.Apply, r.outcome)
}

func (r applyRow) hiddenText() string { return r.guests + " " + r.Summary }

func (taskRow) hiddenText() string { return "" }

type taskRow struct {
	model.Task
	// target is the task's target, with the guest's name when the cluster lists one.
	target string
}

func taskRows(live watching.View) []taskRow {
	names := make(map[int]string, len(live.Snapshot.Guests))
	for _, guest := range live.Snapshot.Guests {
		names[guest.VMID] = guest.Name
	}
	rows := make([]taskRow, len(live.Tasks))
	for i, task := range live.Tasks {
		rows[i] = taskRow{Task: task, target: task.Target}
		if name := names[task.VMID]; name != "" {
			rows[i].target = task.Target + " " + name
		}
	}
	slices.SortStableFunc(rows, func(a, b taskRow) int { return b.Started.Compare(a.Started) })
	return rows
}

func plain[Row any](text func(Row) string) func(Row) kit.Cell {
	return func(row Row) kit.Cell { return kit.Cell{Text: text(row)} }
}

func (t *tab) took(started, ended time.Time) string {
	return model.ShortDuration(cmp.Or(ended, t.now()).Sub(started))
}

const commitTitle = "COMMIT"

func (t *tab) newApplyTable() kit.Table[applyRow] {
	return kit.Table[applyRow]{
		Identity: func(row applyRow) string { return row.ID },
		Columns: []kit.Column[applyRow]{
			{Title: "WHEN", Cell: plain(func(row applyRow) string { return t.ago(row.Started) })},
			{Title: "RESULT", Cell: applyRow.result},
			{Title: "TOOK", Right: true, Spare: 3, Cell: plain(func(row applyRow) string { return t.took(row.Started, row.outcome.Ended) })},
			{Title: "WHO", Min: 10, Spare: 1, Cell: plain(func(row applyRow) string { return row.User })},
			{Title: commitTitle, Spare: 2, Cell: plain(func(row applyRow) string { return cmp.Or(row.Commit, "–") })},
			{Title: "WORKSPACE", Spare: 4, Cell: plain(func(row applyRow) string { return row.Workspace })},
			{Title: "CHANGES", Min: 40, Cell: plain(func(row applyRow) string { return row.changes })},
			{Title: "ID", Spare: 5, Cell: func(row applyRow) kit.Cell { return kit.Cell{Text: row.ID, Style: kit.Dim} }},
		},
	}
}

// applyColumns leaves out the commit in a root without git, where it would only take room from the changes.
func (t *tab) applyColumns() []kit.Column[applyRow] {
	inGit := slices.ContainsFunc(t.applies, func(row applyRow) bool { return row.Commit != "" })
	return slices.DeleteFunc(t.newApplyTable().Columns, func(c kit.Column[applyRow]) bool { return c.Title == commitTitle && !inGit })
}

func (t *tab) newTaskTable() kit.Table[taskRow] {
	return kit.Table[taskRow]{
		Identity: func(row taskRow) string { return row.UPID },
		Columns: []kit.Column[taskRow]{
			{Title: "WHEN", Cell: plain(func(row taskRow) string { return t.ago(row.Started) })},
			{Title: "TASK", Min: 10, Cell: plain(taskRow.Action)},
			{Title: "ON", Min: 14, Cell: plain(func(row taskRow) string { return row.target })},
			{Title: "NODE", Min: 6, Cell: plain(func(row taskRow) string { return row.Node })},
			{Title: "TOOK", Right: true, Spare: 1, Cell: plain(func(row taskRow) string { return t.took(row.Started, row.Ended) })},
			{Title: "WHO", Min: 12, Spare: 2, Cell: plain(func(row taskRow) string { return row.User })},
			{Title: "RESULT", Min: 24, Cell: t.taskResult},
		},
	}
}

func (t *tab) taskResult(row taskRow) kit.Cell {
	switch {
	case t.fleet.Live.Underway(row.Task):
		return kit.Cell{Text: "running", Style: kit.Accent}
	case row.Running():
		return kit.Cell{Text: "? last seen running", Style: kit.Dim}
	case row.Failed():
		return kit.Cell{Text: "✗ " + t.session.Redactor.Text(row.Status), Style: kit.Danger}
	case row.Status != "OK":
		return kit.Cell{Text: "! " + row.Status, Style: kit.Caution}
	}
	return kit.Cell{Text: "✓ OK", Style: kit.Good}
}
