package apply

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/adrg/xdg"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/tfrunner"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

var started = time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	time.Local, xdg.CacheHome = time.UTC, "/home/ops/.cache"
	m.Run()
}

func newSession(t *testing.T) *session.Session {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	return session.New(session.Options{Dir: t.TempDir(), Offline: true})
}

// drive leaves out the ticks, which would never end.
func drive(t *testing.T, open tea.Cmd) *kittest.Driver {
	driver := kittest.Drive(t, kit.TextPager("Below", ""))
	driver.Drop = func(msg tea.Msg) bool { _, isTick := msg.(spinnerTick); return isTick }
	return driver.Run(open)
}

func recordedPlan(t *testing.T, scenario string) *applying.Planned {
	t.Helper()
	file, err := os.Open("../../testdata/recordings/" + scenario + "/plan.json")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plan, err := review.Parse(file)
	if err != nil {
		t.Fatal(err)
	}
	return &applying.Planned{Review: review.Of(plan, review.Context{}), Workspace: "default", Parallelism: 10}
}

func TestConfirmation(t *testing.T) {
	crowd := &applying.Planned{Workspace: "prod", Parallelism: 10, Review: &review.Review{
		Findings: []model.Finding{{Code: "parallel-clones", Severity: model.Note, Message: "many full clones of template 9000 run at once"}},
	}}
	for i := range 200 {
		crowd.Review.Changes = append(crowd.Review.Changes, review.Change{
			Name: fmt.Sprintf("app-%03d", i), Guest: true, Impact: impact.Recreate, Loses: []string{"scsi0 (20G on ceph)"},
		})
	}
	for name, tc := range map[string]struct {
		planned      *applying.Planned
		wrong, right []string
	}{
		"restart": {recordedPlan(t, "vm-cores"), []string{"enter"}, []string{"y"}},
		"forced":  {recordedPlan(t, "vm-disk-shrink"), []string{"enter"}, []string{"y"}},
		"loss":    {recordedPlan(t, "vm-remove"), []string{"y", "enter", "backspace"}, []string{"w", "e", "b", "-", "0", "2", "enter"}},
		"crowd":   {crowd, []string{"2", "0", "enter"}, []string{"0", "enter"}},
	} {
		t.Run(name, func(t *testing.T) {
			var applied []model.ApplyOptions
			open := func() tea.Cmd {
				return kit.Open(newConfirmation(tc.planned, applying.Applier{}, func(_ applying.Applier, options model.ApplyOptions) tea.Cmd {
					applied = append(applied, options)
					return nil
				}))
			}
			driver := drive(t, open()).Press("esc").Expect("Below").Run(open()).Golden("confirm-" + name).Press(tc.wrong...)
			if len(applied) > 0 {
				t.Fatal("a wrong answer started the apply")
			}
			driver.Press("ctrl+p", "ctrl+l").Expect("2 operations at once · with a debug log").Press(tc.right...).Expect("Below")
			if !slices.Equal(applied, []model.ApplyOptions{{Parallelism: 2, DebugLog: true}}) {
				t.Errorf("applied %+v", applied)
			}
		})
	}
}

func TestTheConfirmationHidesNoChange(t *testing.T) {
	planned := losing(3)
	for i, change := range planned.Review.Changes {
		change.Backup = &review.Backup{State: review.BackupFound, AgeSeconds: int64(i+5) * 3600}
		change.Live = fmt.Sprintf("running for %dd", i+1)
		planned.Review.Changes[i] = change
	}
	planned.Review.Findings = []model.Finding{
		{Code: review.CodeBehindUpstream, Severity: model.Warning, Message: "main is 1 commit behind", Fix: "Pull, and plan again."},
	}
	planned.Review.Changes = append(planned.Review.Changes,
		review.Change{Name: "db-01", Guest: true, Impact: impact.Restart, Differences: []impact.Difference{
			{Label: "cores", Before: "2", After: "4"}, {Label: "memory", Before: "8G", After: "16G"},
			{Label: "scsi1", After: "200G on ceph"},
		}},
		review.Change{Name: `proxmox_virtual_environment_file.vendor_data["pve3"]`, Impact: impact.Create},
	)
	driver := drive(t, kit.Open(newConfirmation(planned, applying.Applier{}, nil))).Golden("confirm-mixed")
	driver.Expect("web-01, web-02, web-03", "each loses scsi0 (20G on ceph) · backups up to 7h old").
		Expect("200G on ceph", "vendor_data", "Pull, and")
	if small := driver.Screen(60, 16); !strings.Contains(small, "Type 3 to") || !strings.Contains(small, "[x] Back up first") ||
		!strings.Contains(small, "RECREATE") {
		t.Error(small)
	}
}

func TestAFailureIsShownWholeWhileOthersWait(t *testing.T) {
	s := newSession(t)
	claim := beginApply(t, s)
	emit(claim, model.Event{Kind: model.EventErrored, Address: "web-04", At: started.Add(35 * time.Second)})
	showProgress(t, s, claim.Apply, func(*applying.Progress) {}).Expect("Terraform reports its errors when the apply ends")
	showProgress(t, s, claim.Apply, func(p *applying.Progress) {
		p.Steps[1].Failure = "volume 'local:snippets/vendor-data-web-04.yaml' does not exist on the node pve3"
	}).Golden("failing").Expect("node pve3")
}

func TestARefusalListsEachBlockerWithItsFix(t *testing.T) {
	drive(t, kit.Open(blockersPage(recordedPlan(t, "vm-disk-shrink").Review.Blockers()))).Golden("blocked")
}

func TestAGuestThatIsLeftOffStandsAboveTheErrors(t *testing.T) {
	findings := []model.Finding{{Code: "terraform-error"}, {Code: "start-failed"}, {Code: "left-off"}}
	if got := leftoversFirst(findings); got[0].Code != "left-off" || got[1].Code != "terraform-error" {
		t.Errorf("got %+v", got)
	}
}

// beginApply journals an apply that has cloned web-03, and is busy with web-04 and web-05.
func beginApply(t *testing.T, s *session.Session) *journal.Claim {
	t.Helper()
	reviewed := journal.Reviewed{Guests: map[string]journal.Guest{}}
	var changes []review.Change
	for _, name := range []string{"web-03", "web-04", "web-05", "web-06"} {
		changes = append(changes, review.Change{Address: name, Name: name, Guest: true, Impact: impact.Create, Actions: []string{"create"}})
		reviewed.Guests[name] = journal.Guest{Kind: model.KindVM, Cloned: true, Started: true, Agent: true}
	}
	const snippet = `proxmox_virtual_environment_file.vendor_data["pve3"]`
	changes = append(changes, review.Change{Address: snippet, Name: snippet, Impact: impact.Create, Actions: []string{"create"}})
	reviewed.Review, _ = json.Marshal(review.Review{Changes: changes})
	folder, err := journal.FolderFor(s.Dir)
	if err != nil {
		t.Fatal(err)
	}
	claim, err := folder.Begin(journal.Record{Started: started, User: "ops@desk", Commit: "3f2a9c1", Workspace: "default"}, reviewed)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(claim.Close)
	for _, e := range []model.Event{
		{Kind: model.EventCompleted, Address: snippet},
		{Kind: model.EventStarted, Address: "web-03"}, {Kind: model.EventStarted, Address: "web-04"},
		{Kind: model.EventStarted, Address: "web-05", At: started.Add(30 * time.Second)},
		{Kind: model.EventCompleted, Address: "web-03", At: started.Add(31 * time.Second)},
	} {
		emit(claim, e)
	}
	return claim
}

func emit(claim *journal.Claim, e model.Event) {
	e.At, e.Action, e.Message = cmp.Or(e.At, started), "create", cmp.Or(e.Message, e.Address+": "+string(e.Kind))
	_ = json.NewEncoder(claim.Log).Encode(e)
}

func showProgress(t *testing.T, s *session.Session, apply journal.Apply, adjust func(*applying.Progress)) *kittest.Driver {
	t.Helper()
	progress, err := s.Follower().Recorded(apply)
	if err != nil {
		t.Fatal(err)
	}
	progress.Steps[0].Seen.Address = model.Address{State: model.AddressOK, IP: "10.0.0.13"}
	adjust(&progress)
	screen := newProgressScreen(NewWatch(s), progress)
	screen.now = func() time.Time { return started.Add(42 * time.Second) }
	return drive(t, kit.Open(screen))
}

func TestCancellingAndForcingAStop(t *testing.T) {
	s := newSession(t)
	claim := beginApply(t, s)
	driver := showProgress(t, s, claim.Apply, func(p *applying.Progress) {
		p.Steps[1].Seen.Address = model.Address{State: model.AddressLinkLocal, Detail: "169.254.7.3"}
	})
	driver.Golden("running").Press("K", "c").Golden("cancel").Press("n")
	if claim.Asked(journal.Cancel) {
		t.Fatal("the apply was cancelled unasked")
	}
	driver.Press("ctrl+c", "ctrl+c", "ctrl+c").Golden("cancelling").Press("K").Golden("force-stop").Press("enter")
	if !claim.Asked(journal.Cancel) || claim.Asked(journal.ForceStop) {
		t.Fatal("Ctrl-C must cancel, and do no more")
	}
	if driver.Type("stop").Press("enter"); !claim.Asked(journal.ForceStop) {
		t.Error("the typed word did not force the stop")
	}
}

func TestEndings(t *testing.T) {
	s := newSession(t)
	claim := beginApply(t, s)
	emit(claim, model.Event{Kind: model.EventErrored, Address: "web-04", At: started.Add(35 * time.Second)})
	failedStart := &model.Diagnostic{Summary: "VM start", Detail: "no such volume", Address: "web-04", File: "vms.tf", Line: 3}
	emit(claim, model.Event{Kind: model.EventDiagnostic, Diagnostic: failedStart})
	if err := claim.Finish(journal.Outcome{Result: journal.Failed, Ended: started.Add(40 * time.Second)}); err != nil {
		t.Fatal(err)
	}
	claim.Close()
	driver := showProgress(t, s, claim.Apply, func(*applying.Progress) {}).Golden("failed")
	driver.Press("o").Golden("log").Press("esc", "r").Expect("4 create").Press("esc", "p")
	if !slices.ContainsFunc(driver.Sent, func(msg tea.Msg) bool { _, plans := msg.(event.Plan); return plans }) {
		t.Error("p did not ask for a plan")
	}
	succeed := func(p *applying.Progress) { p.Result, p.Steps, p.Findings = journal.Applied, p.Steps[:1], nil }
	showProgress(t, s, claim.Apply, succeed).Golden("applied")
}

func TestWatchTellsTheConsoleOfTheStartAndTheEnd(t *testing.T) {
	s := newSession(t)
	claim := beginApply(t, s)
	claim.Close()
	watch := NewWatch(s)
	driver := drive(t, watch.Update(applyFound{apply: claim.Apply, show: true})).Expect("Applying")
	for _, msg := range driver.Sent {
		driver.Run(watch.Update(msg))
	}
	driver.Expect("✗ Failed", "Terraform was killed")
	for _, want := range []tea.Msg{event.Applying{Running: true}, event.Applying{}, event.StateChanged{}} {
		if !slices.Contains(driver.Sent, want) {
			t.Errorf("%#v was not sent", want)
		}
	}
}

func TestWaysBack(t *testing.T) {
	s := newSession(t)
	lock := &model.TerraformError{Diagnostics: []model.Diagnostic{{
		Detail: "Lock Info:\n  ID: 7c0ffee0\n  Operation: OperationTypeApply\n  Who: ci@runner\n  Created: 1999-12-31 21:00:00 +0000 UTC",
	}}}
	synctest.Test(t, func(t *testing.T) { drive(t, Recover(s, lock)).Golden("unlock") })
	drive(t, Recover(s, applying.ErrUnsavedState)).Golden("push")
	drive(t, Recover(s, tfrunner.ErrNotFound)).Golden("fetch")
	stale := model.Errorf(applying.ErrStale, "terraform.tfvars changed since the plan was made, so nothing was applied: plan again")
	drive(t, failOrReplan(s, &applying.Planned{}, stale)).Golden("stale")
	working := kittest.Drive(t, kit.TextPager("Plan", ""))
	working.Drop = func(msg tea.Msg) bool { _, closes := msg.(kit.CloseMsg); return closes }
	working.Run(kit.Work("Checking the files and the cluster again", func(context.Context) tea.Cmd { return nil })).Golden("working")
	if s.ReadOnly = true; Recover(s, lock) != nil || Recover(s, os.ErrClosed) != nil {
		t.Error("a way back is offered where there is none")
	}
}
