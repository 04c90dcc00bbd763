package activity

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestActivity(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	now := time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)
	s := session.New(session.Options{Dir: t.TempDir(), Offline: true})
	screen := New(s).(*tab)
	screen.now = func() time.Time { return now }
	driver := kittest.Drive(t, screen).Send(kit.Shown{}).Golden("empty")

	folder, err := journal.FolderFor(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	var crowd []string
	for i := range 20 {
		crowd = append(crowd, fmt.Sprintf(`{"name": "app-%02d", "guest": true, "impact": "update"}`, i))
	}
	reviews := []string{
		`{"changes": [{"name": "db-01", "guest": true, "impact": "restart"}, {"name": "web-03", "guest": true, "impact": "create"},
			{"name": "web-04", "guest": true, "impact": "create"}, {"name": "a.b", "impact": "create"}]}`,
		`{"changes": [` + strings.Join(crowd, ",") + `]}`, "{}",
	}
	for i, result := range []journal.Result{journal.Failed, journal.Applied, journal.Cancelled} {
		started := now.Add(-time.Duration(i*20+1) * time.Hour)
		const summary = "1 restart · 2 create · 1 other resource"
		record := journal.Record{Started: started, User: "ops@desk", Commit: "3f2a9c1", Workspace: "default", Summary: summary}
		claim, err := folder.Begin(record, journal.Reviewed{Review: []byte(reviews[i])})
		if err == nil {
			err = claim.Finish(journal.Outcome{Result: result, Ended: started.Add(95 * time.Second)})
			claim.Close()
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	driver.Send(event.Applying{}).Golden("applies").Press("down", "enter").Expect("✓ Applied", "commit 3f2a9c1").Press("esc")
	if shown := driver.Press("/").Type("app-19").Expect("update app-00").Screen(80, 24); strings.Contains(shown, "db-01") {
		t.Errorf("the filter keeps another apply:\n%s", shown)
	}
	driver.Press("esc")

	driver.Send(event.Fleet{Live: watching.View{
		Stale:    true,
		Snapshot: model.Snapshot{At: now.Add(-time.Minute), Guests: []model.LiveGuest{{VMID: 121, Name: "db-01"}}},
		Tasks: []model.Task{
			{
				UPID: "a", Node: "pve1", Type: "qmstart", Target: "121", VMID: 121, User: "terraform@pve!tf",
				Started: now.Add(-time.Hour), Ended: now.Add(-time.Hour), Status: "MAX 32 vcpus allowed per VM on this node",
			},
			{UPID: "b", Node: "pve2", Type: "qmclone", Target: "9000", VMID: 9000, User: "terraform@pve!tf", Started: now.Add(-80 * time.Second)},
			{
				UPID: "c", Node: "pve3", Type: "vzdump", User: "root@pam",
				Started: now.Add(-9 * time.Hour), Ended: now.Add(-8 * time.Hour), Status: "OK",
			},
		},
	}}).Press("t").Golden("tasks").Press("/").Type("DB start").Press("enter").Expect("121 db-01")
	if shown := driver.Screen(80, 24); strings.Contains(shown, "clone") {
		t.Errorf("the filter keeps another task:\n%s", shown)
	}
}

func TestWithNoRootItOpensOnTheClustersTasks(t *testing.T) {
	noRoot := event.Fleet{RootErr: config.ErrNoRoot}
	kittest.Drive(t, New(session.New(session.Options{}))).Send(noRoot).Expect("[Cluster tasks]").Press("t").Send(noRoot).Expect("[Applies]")
}
