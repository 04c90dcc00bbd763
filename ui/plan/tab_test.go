package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/event"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func recording(t testing.TB, scenario string) []byte {
	t.Helper()
	document, err := os.ReadFile("../../testdata/recordings/" + scenario + "/plan.json")
	if err != nil {
		t.Fatal(err)
	}
	return document
}

func reviewOf(t testing.TB, document []byte, context review.Context) *review.Review {
	t.Helper()
	plan, err := review.Parse(bytes.NewReader(document))
	if err != nil {
		t.Fatal(err)
	}
	return review.Of(plan, context)
}

// mixedPlan has 200 guests times the scale, each a renumbered copy of one in a recording.
func mixedPlan(t testing.TB, scale int) []byte {
	var changes []string
	number := 0
	for _, part := range []struct {
		scenario, guest, vmid, name string
		copies                      int
	}{
		{"vm-remove", "web-02", "102", "old", 1}, {"vendor-data-change", "db-01", "121", "db", 12},
		{"vm-disk-shrink", "db-01", "121", "log", 1},
		{"vm-cores-no-agent", "web-02", "102", "batch", 30}, {"vm-memory", "web-01", "101", "web", 46},
		{"vm-tags", "web-01", "101", "app", 80}, {"vm-add", "web-03", "103", "new", 30},
	} {
		var plan struct {
			Changes []json.RawMessage `json:"resource_changes"`
		}
		if err := json.Unmarshal(recording(t, part.scenario), &plan); err != nil {
			t.Fatal(err)
		}
		for i := range part.copies * scale {
			number++
			address := fmt.Sprintf("10.0.%d.%d/16", 1+number/250, 1+number%250)
			renumber := strings.NewReplacer(part.guest, fmt.Sprintf("%s-%02d", part.name, i+1), part.vmid, fmt.Sprint(1000+number),
				"10.0.0.13/24", address, "10.0.0.21/24", address)
			for _, change := range plan.Changes {
				if bytes.Contains(change, []byte(part.guest)) {
					changes = append(changes, renumber.Replace(string(change)))
				}
			}
		}
	}
	return []byte(`{"format_version":"1.2","resource_changes":[` + strings.Join(changes, ",") + "]}")
}

// planner gives its reviews in turn, and notes what it was asked for.
type planner struct {
	reviews []*review.Review
	err     error
	asked   []applying.PlanOptions
}

func (p *planner) plan(ctx context.Context, options applying.PlanOptions, report func(applying.PlanProgress)) (*applying.Planned, error) {
	report(applying.PlanProgress{Stage: applying.Planning, Refreshed: 4,
		Waiting: []string{`proxmox_virtual_environment_vm.workload["db-01"]`}})
	p.asked = append(p.asked, options)
	if err := errors.Join(ctx.Err(), p.err); err != nil {
		return nil, err
	}
	return &applying.Planned{Review: p.reviews[min(len(p.asked), len(p.reviews))-1], Options: options, At: noon}, nil
}

func drive(t testing.TB, p *planner) (*kittest.Driver, *tab) {
	tab := newTab(session.New(session.Options{Dir: t.TempDir()}), p.plan)
	tab.now = func() time.Time { return noon }
	return kittest.Drive(t, tab), tab
}

func planned(t testing.TB, reviews ...*review.Review) (*kittest.Driver, *planner) {
	p := &planner{reviews: reviews}
	driver, _ := drive(t, p)
	return driver.Send(event.Plan{}), p
}

func TestSnippetCascade(t *testing.T) {
	survey := &model.Survey{Addresses: map[int]model.Address{121: {IP: "10.0.0.21"}}}
	survey.Guests = []model.LiveGuest{{VMID: 9000, Kind: model.KindVM, Node: "pve1", Template: true}}
	for name, vmid := range map[string]int{"db-01": 121, "web-01": 101, "web-02": 102} {
		node := map[bool]string{true: "pve2", false: "pve1"}[vmid == 102]
		survey.Guests = append(survey.Guests,
			model.LiveGuest{VMID: vmid, Kind: model.KindVM, Name: name, Node: node, Status: "running", Uptime: 41 * 24 * time.Hour})
	}
	driver, _ := planned(t, reviewOf(t, recording(t, "vendor-data-change"), review.Context{Survey: survey}))
	driver.Golden("cascade").Press("down", "enter").Golden("cascade-details")
}

func TestRename(t *testing.T) {
	driver, _ := planned(t, reviewOf(t, recording(t, "rename-without-moved"), review.Context{}))
	driver.Golden("rename")
}

func TestDrift(t *testing.T) {
	driver, _ := planned(t, reviewOf(t, recording(t, "drift-changed"), review.Context{}))
	driver.Golden("drift")
}

func TestMixedPlanOf200Guests(t *testing.T) {
	driver, _ := planned(t, reviewOf(t, mixedPlan(t, 1), review.Context{}))
	driver.Golden("mixed").Press("b").Golden("mixed-blocker")
	driver.Press("z", "home")
	seen := ""
	for range 40 {
		seen += driver.Press("pgdown").Screen(80, 24)
	}
	for _, name := range []string{"db-12 ", "batch-30 ", "web-46 ", "app-80 ", "new-30 "} {
		if !strings.Contains(seen, name) {
			t.Errorf("paging through the unfolded plan never showed %s", name)
		}
	}
	driver.Press("/").Type("recreate db-07").Press("enter").Expect("db-07", "loses scsi0 (50G on local-lvm)")
	if strings.Contains(driver.Screen(80, 24), "db-08") {
		t.Error("the filter keeps a guest that does not match")
	}
	driver.Press("esc").Expect("12 guests")
}

func TestAClickSelectsTheEntryUnderIt(t *testing.T) {
	driver, tab := drive(t, &planner{reviews: []*review.Review{reviewOf(t, recording(t, "module-mixed"), review.Context{})}})
	lines := strings.Split(driver.Press("p").Screen(80, 24), "\n")
	driver.Send(tea.MouseClickMsg{X: 5, Y: slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, "app-01") })})
	if selected, _ := tab.list.selected(); selected.title != "app-01" {
		t.Errorf("the click selected %q", selected.title)
	}
}

func TestKindsOfPlan(t *testing.T) {
	p := &planner{reviews: []*review.Review{reviewOf(t, recording(t, "no-changes"), review.Context{})}}
	driver, _ := drive(t, p)
	driver.Golden("idle").Press("p").Expect("no changes", "nothing to change")
	driver.Press("s").Expect("no refresh").Press("r").Expect("Refresh only").Press("D").Expect("Destroys everything")
	driver.Send(event.Plan{Replace: []string{"a.b"}}).Expect("You asked to recreate 1 guest")
	if got := fmt.Sprint(p.asked); got != fmt.Sprint([]applying.PlanOptions{{}, {SkipRefresh: true}, {RefreshOnly: true},
		{Destroy: true}, {Replace: []string{"a.b"}}}) {
		t.Errorf("asked for %s", got)
	}
	driver.Send(event.Applying{Running: true}).Expect("was sent to apply")
}

func TestAStalledPlanCanBeCancelledOrSkipTheRefresh(t *testing.T) {
	p := &planner{reviews: []*review.Review{reviewOf(t, recording(t, "vm-cores"), review.Context{})}}
	driver, tab := drive(t, p)
	var held tea.Msg
	driver.Drop = func(msg tea.Msg) bool {
		_, isEnd := msg.(finished)
		if isEnd {
			held = msg
		}
		return isEnd
	}
	driver.Press("p")
	tab.now = func() time.Time { return noon.Add(40 * time.Second) }
	driver.Golden("planning").Press("esc").Send(held).Expect("cancelled")
	driver.Press("p").Drop = nil
	driver.Press("s").Send(held).Expect("no refresh", "RESTART")
	if !p.asked[2].SkipRefresh {
		t.Errorf("asked for %v", p.asked)
	}
}

func TestFailures(t *testing.T) {
	driver, _ := drive(t, &planner{err: errors.New("received an HTTP 401 response - Reason: Authentication failed")})
	driver.Press("p").Expect("There is no plan", "HTTP 401", "Fix:")

	driver, _ = planned(t, reviewOf(t, recording(t, "precondition-duplicate-id"), review.Context{}))
	top := driver.Golden("errored").Top()
	if driver.Press("a").Top() != top {
		t.Error("a failed plan went to a confirmation")
	}
}

func TestChangedFilesTurnOffTheApply(t *testing.T) {
	driver, tab := drive(t, &planner{reviews: []*review.Review{reviewOf(t, recording(t, "vm-cores"), review.Context{})}})
	driver.Press("p").Expect("a apply", "revert my edit")
	screen := driver.Send(checked{tab.planned, applying.ErrStale}).Expect("The files have changed").Screen(80, 24)
	if strings.Contains(screen, "a apply") || strings.Contains(screen, "revert") {
		t.Errorf("a stale plan still offers its keys:\n%s", screen)
	}
}

func TestLeavingAGuestOutIsConfirmed(t *testing.T) {
	mixed := reviewOf(t, recording(t, "module-mixed"), review.Context{})
	rest := &review.Review{Changes: mixed.Changes[1:]}
	driver, p := planned(t, mixed, rest)
	driver.Press("x").Expect("Leaves out 1 guest", "1 recreate · 1 restart")
	if targets := p.asked[1].Targets; len(targets) != 2 || slices.Contains(targets, mixed.Changes[0].Address) {
		t.Errorf("targeted %q", targets)
	}
	driver.Press("x").Expect("There is no plan", "app-02 cannot be left out")
}

func BenchmarkKeyPress(b *testing.B) {
	for _, scale := range []int{5, 50} {
		b.Run(fmt.Sprint(200*scale, "guests"), func(b *testing.B) {
			driver, _ := planned(b, reviewOf(b, mixedPlan(b, scale), review.Context{}))
			driver.Press("z")
			for b.Loop() {
				driver.Press("down")
			}
		})
	}
}

func TestAPlanEndsWithItsTab(t *testing.T) {
	tab := newTab(session.New(session.Options{}),
		func(ctx context.Context, _ applying.PlanOptions, _ func(applying.PlanProgress)) (*applying.Planned, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		})
	planning := tab.Update(event.Plan{})
	tab.End()
	kittest.Drive(t, tab).Run(planning).Expect(cancelled)
}

func TestARefusalDuringAnApplyEndsWithIt(t *testing.T) {
	_, tab := drive(t, &planner{})
	tab.err = fmt.Errorf("plan: %w", journal.ErrApplyRunning)
	kittest.Drive(t, tab).Expect("an apply is running").Send(event.Applying{}).Expect("you can plan again")
}
