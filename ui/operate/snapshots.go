package operate

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// snapshotList shows one guest's snapshots, newest first.
type snapshotList struct {
	kit.Lifetime
	session *session.Session
	member  model.Member
	// purpose is what enter does, if the list was opened for a rollback or a delete.
	purpose journal.Verb
	read    func(context.Context, model.Member) ([]model.GuestSnapshot, error)
	now     func() time.Time

	table  kit.Table[model.GuestSnapshot]
	loaded bool
	err    error
}

type snapshotsRead struct {
	list      *snapshotList
	snapshots []model.GuestSnapshot
	err       error
}

func newSnapshotList(s *session.Session, member model.Member, purpose journal.Verb) *snapshotList {
	l := &snapshotList{session: s, member: member, purpose: purpose, read: s.Operator().Snapshots, now: time.Now}
	column := func(title string, least, spare int, text func(model.GuestSnapshot) string) kit.Column[model.GuestSnapshot] {
		cell := func(snapshot model.GuestSnapshot) kit.Cell { return kit.Cell{Text: text(snapshot)} }
		return kit.Column[model.GuestSnapshot]{Title: title, Min: least, Spare: spare, Cell: cell}
	}
	name := func(s model.GuestSnapshot) string { return s.Name }
	l.table = kit.Table[model.GuestSnapshot]{Identity: name, Columns: []kit.Column[model.GuestSnapshot]{
		column("SNAPSHOT", 20, 0, name),
		column("AGE", 0, 0, func(s model.GuestSnapshot) string { return model.ShortDuration(l.now().Sub(s.Taken)) }),
		column("TAKEN", 0, 2, func(s model.GuestSnapshot) string { return model.LocalTime(s.Taken) }),
		column("STATE", 0, 0, report.SnapshotMarks),
		column("PARENT", 12, 1, func(s model.GuestSnapshot) string { return s.Parent }),
		column("DESCRIPTION", 20, 0, func(s model.GuestSnapshot) string { return s.Description }),
	}}
	return l
}

func (l *snapshotList) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Shown, event.StateChanged:
		ctx, member := l.Context(), l.member
		return func() tea.Msg {
			snapshots, err := l.read(ctx, member)
			return snapshotsRead{l, snapshots, err}
		}
	case event.Fleet:
		// Another guest may take the VMID while the list is open.
		same := func(m model.Member) bool {
			return m.Live != nil && m.Live.VMID == l.member.VMID() && m.Name() == l.member.Name()
		}
		if at := slices.IndexFunc(msg.Members, same); at >= 0 {
			l.member = msg.Members[at]
		}
	case snapshotsRead:
		if msg.list == l {
			l.loaded, l.err = true, msg.err
			slices.Reverse(msg.snapshots)
			l.table.SetRows(msg.snapshots)
		}
	case tea.MouseMsg:
		l.table.Mouse(msg, 1)
	}
	return nil
}

func (l *snapshotList) Keys() []kit.Binding {
	snapshot, exists := l.table.Selected()
	act := func(verb journal.Verb, keys, hint, help string) kit.Binding {
		if verb == l.purpose {
			keys = "enter " + keys
		}
		return kit.Key(keys, hint, help, func() tea.Cmd {
			request := operating.NewRequest(verb, l.member)
			request.Snapshot = snapshot
			return offer(l.session, request)
		}).Unless(!exists, "There is no snapshot.").Writing()
	}
	return append([]kit.Binding{
		kit.Key("c", "create", "Take a snapshot", func() tea.Cmd { return kit.Open(newSnapshotForm(l.session, []model.Member{l.member})) }).
			Writing(),
		act(journal.Rollback, "r", "roll back", "Roll back to this snapshot"),
		act(journal.DeleteSnapshot, "d", "delete", "Delete this snapshot"),
	}, l.table.Keys()...)
}

func (l *snapshotList) View(width, height int) string {
	title, remark := kit.Title("Snapshots of "+l.member.Name())+"\n", "It has no snapshots."
	switch {
	case len(l.table.Rows()) > 0:
		return title + l.table.View(width, height-1)
	case l.err != nil:
		remark = l.err.Error()
	case !l.loaded:
		remark = "Loading…"
	}
	return title + strings.Join(kit.Paragraphs("\n"+remark)(width), "\n")
}
