package operate

import (
	"context"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

var now = time.Date(2026, 3, 4, 12, 0, 0, 0, time.Local)

var snapshots = []model.GuestSnapshot{
	{Name: "installed", Taken: now.Add(-30 * 24 * time.Hour)},
	{
		Name: "before-upgrade", Parent: "installed", Description: "PostgreSQL 16",
		Taken: now.Add(-3 * time.Hour), Memory: true, Current: true,
	},
}

func subject(name string, vmid int, findings ...model.Finding) operating.Subject {
	live := model.LiveGuest{VMID: vmid, Kind: model.KindVM, Name: name, Node: "pve1", Status: "running", Uptime: 41 * 24 * time.Hour}
	return operating.Subject{Name: name, Live: live, Runs: true, Findings: findings, Snapshot: snapshots[1]}
}

func member() model.Member { return model.Member{Live: new(subject("db-01", 121).Live)} }

func confirm(t *testing.T, verb journal.Verb, subjects ...operating.Subject) (d *kittest.Driver, starts *int) {
	offer, starts := &operating.Offer{Request: operating.NewRequest(verb), Subjects: subjects}, new(0)
	offer.Snapshot = snapshots[1]
	return kittest.Drive(t, confirmation(offer, now, kit.Do(func() { *starts++ }))), starts
}

func TestARebootNamesItsGuestsAndTheirPendingChanges(t *testing.T) {
	pending := model.Finding{Severity: model.Warning, Message: "the reboot applies its pending changes: cores 2 → 4"}
	d, starts := confirm(t, journal.Reboot, subject("web-01", 101, pending), subject("web-02\x1b[2J", 102),
		operating.Subject{Name: "web-03", Skip: "it is not running"})
	if d.Golden("reboot").Press("y", "y"); *starts != 1 {
		t.Errorf("started %d times", *starts)
	}
}

func TestALongNameIsNotCutAndLeavesTheOthersOnOneLine(t *testing.T) {
	long := strings.Repeat("department.", 4) + "web-02"
	lines := guestLines(&operating.Offer{Subjects: []operating.Subject{subject("db", 121), subject(long, 102)}}, 60)
	if len(lines) != 4 || !strings.Contains(lines[1], "VM 121") || !strings.Contains(lines[2], long) || kit.Width(lines[1]) > 60 {
		t.Errorf("got %q", lines)
	}
}

func TestABlockedActionCannotBeConfirmed(t *testing.T) {
	locked := model.Finding{Severity: model.Blocker, Message: "it is locked (backup)", Fix: "Wait for its task."}
	d, starts := confirm(t, journal.Stop, subject("db-01", 121, locked))
	if d.Golden("blocked").Press("y", "enter"); *starts != 0 {
		t.Error("it was started")
	}
}

func TestARollbackNeedsTheNameTyped(t *testing.T) {
	drift := model.Finding{
		Severity: model.Warning, Message: "the rollback causes drift: memory 16G → 8G",
		Fix: "The next apply changes that back. To keep it, edit the files to match.",
	}
	d, starts := confirm(t, journal.Rollback, subject("db-01", 121, drift))
	if d.Golden("rollback").Press("y", "enter"); *starts != 0 {
		t.Error("it was started without the name")
	}
	if d.Press("backspace").Type("db-01").Press("enter"); *starts != 1 {
		t.Error("it was not started")
	}
}

func TestProgress(t *testing.T) {
	run := journal.Apply{Record: journal.Record{Started: now, User: "ann@laptop", Summary: "start web-01, web-02, web-03, web-04"}}
	screen := newProgressScreen(nil, operating.Progress{Run: run, Outcome: journal.Outcome{Result: journal.Running}, Action: journal.Action{
		Targets: []journal.Target{
			{Name: "web-01", State: journal.TargetDone, Trail: []string{"started", "10.0.0.11"}},
			{Name: "web-02", State: journal.TargetBooting, Trail: []string{"started"}, Detail: "waiting for its address"},
			{Name: "web-03", State: journal.TargetFailed, Detail: "starting failed: bridge 'vmbr9' does not exist"},
			{Name: "web-04", State: journal.TargetQueued},
		},
	}})
	screen.reverted, screen.editable, screen.running = []string{"vm.web"}, []string{"vm.web"}, true
	declared := &model.Guest{Resource: model.Resource{Address: "vm.web"}}
	d := kittest.Drive(t, screen).Send(event.Fleet{Members: []model.Member{{Declared: declared}}}).Golden("progress")
	declared.Started = true
	if d.Press("e"); d.Sent[len(d.Sent)-1] != tea.Msg(kit.NoticeMsg{Text: "The next apply does not undo this."}) {
		t.Errorf("got %v", d.Sent)
	}
}

func TestSnapshotListAndForm(t *testing.T) {
	list := newSnapshotList(session.New(session.Options{Offline: true}), member(), "")
	list.now = func() time.Time { return now }
	list.read = func(context.Context, model.Member) ([]model.GuestSnapshot, error) {
		return append(snapshots[:0:0], snapshots...), nil
	}
	d := kittest.Drive(t, list).Send(kit.Shown{}).Golden("snapshots").Press("c")
	d.Type("2nd").Press("tab").Type("before the move").Press("tab", "space", "enter").Golden("snapshot-form")
}

func TestOfflineIsTheReasonThatActionsAreOff(t *testing.T) {
	for _, action := range Actions(session.New(session.Options{Offline: true}), model.Member{}, nil) {
		if !strings.Contains(action.Disabled, "--offline") {
			t.Errorf("%s: got %q", action.Name(), action.Disabled)
		}
	}
}

func TestTheSnapshotListFollowsAMoveButNotAReusedVMID(t *testing.T) {
	list := newSnapshotList(session.New(session.Options{Offline: true}), member(), "")
	moved, other := member(), model.Member{Live: new(subject("other", 121).Live)}
	moved.Live.Node = "pve2"
	list.Update(event.Fleet{Members: []model.Member{moved}})
	list.Update(event.Fleet{Members: []model.Member{other}})
	if live := list.member.Live; live.Name != "db-01" || live.Node != "pve2" {
		t.Errorf("got %s on %s", live.Name, live.Node)
	}
}
