package surprise

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/model/review"
)

const token = "tf@pve!fleet"

// tasksOf reads "TYPE [LOGIN] [failed|running]" for guest 101, all within one second, and returns the newest first.
func tasksOf(script string) (tasks []model.Task) {
	for i, line := range strings.Split(script, ", ") {
		words, at := strings.Fields(line), time.Unix(1000, 0)
		task := model.Task{UPID: fmt.Sprintf("UPID:pve1:%08X", i), Type: words[0], VMID: 101, User: token, Started: at, Ended: at, Status: "OK"}
		for _, word := range words[1:] {
			switch word {
			case "failed":
				task.Status = "VM is locked"
			case "running":
				task.Ended, task.Status = time.Time{}, ""
			default:
				task.User = word
			}
		}
		// Proxmox lists a token apart from its user once the task has ended.
		if !task.Running() {
			task.User, task.Token, _ = strings.Cut(task.User, "!")
		}
		tasks = append(tasks, task)
	}
	slices.Reverse(tasks)
	return tasks
}

func TestFind(t *testing.T) {
	update, restart := Guest{Reviewed: impact.Update}, Guest{Reviewed: impact.Restart}
	const root = "root@pam"
	for name, tc := range map[string]struct {
		guest        Guest
		login, tasks string
		want         model.Harm
	}{
		"reboot":                      {update, token, "qmreboot, qmstart root@pam", model.Restarted},
		"shutdown that still runs":    {update, token, "qmshutdown running", model.Stopped},
		"shutdown and start":          {update, token, "vzshutdown, vzstart", model.Restarted},
		"start that fails":            {update, token, "qmshutdown, qmstart failed", model.Stopped},
		"unchanged guest":             {Guest{}, token, "qmstop, qmdestroy", model.Destroyed},
		"moved guest":                 {Guest{Reviewed: impact.Move}, token, "qmreboot", model.Restarted},
		"harmless work":               {update, token, "qmconfig, resize, qmmove, qmigrate, qmclone", ""},
		"container migration":         {Guest{Kind: model.KindLXC}, token, "vzmigrate", model.Restarted},
		"reviewed restart":            {restart, token, "qmshutdown, qmstart, qmreboot", ""},
		"hard stop for a clean one":   {restart, token, "qmstop, qmstart", model.HardStopped},
		"reset for a clean restart":   {restart, token, "qmreset", model.HardStopped},
		"stop after a failed one":     {restart, token, "qmshutdown failed, qmstop", model.HardStopped},
		"stop of what is off by then": {restart, token, "qmshutdown, qmstop, qmstart", ""},
		"reviewed hard stop":          {Guest{Reviewed: impact.Restart, HardStop: true}, token, "qmstop, qmstart", ""},
		"unknown may go down":         {Guest{Reviewed: impact.Unknown}, token, "qmstop", ""},
		"unknown may not be lost":     {Guest{Reviewed: impact.Unknown}, token, "qmstop, qmdestroy", model.Destroyed},
		"replacement":                 {Guest{Reviewed: impact.Recreate}, token, "qmstop, qmdestroy, qmigrate, qmstart, qmreboot", ""},
		"first start":                 {Guest{Off: true}, token, "qmstop, qmstart, qmreboot, qmstart root@pam, qmshutdown", ""},
		"started by someone since":    {Guest{Off: true}, token, "qmstart ann@pve, qmshutdown", model.Stopped},
		"destroyed while off":         {Guest{Off: true}, token, "vzdestroy", model.Destroyed},
		"another user":                {update, token, "qmstop ann@pve, qmdestroy root@pam", ""},
		"the token's user":            {update, token, "qmstop tf@pve", ""},
		"another token":               {update, token, "qmstop tf@pve!other, qmstart tf@pve!other, qmstop tf@pve!fleet2 running", ""},
		"a token of the user":         {update, "tf@pve", "qmreboot, qmstop running", ""},
		"user in another case":        {update, "TF@corp", "qmreboot tf@corp", model.Restarted},
		"HA request":                  {Guest{UnderHA: true}, token, "hastop", model.Stopped},
		"HA restart":                  {Guest{UnderHA: true}, token, "hastop, qmshutdown root@pam, hastart, qmstart root@pam", model.Restarted},
		"HA restart, reviewed":        {Guest{UnderHA: true, Reviewed: impact.Restart}, token, "hastop, qmshutdown root@pam", ""},
		"HA cuts the power":           {Guest{UnderHA: true, Reviewed: impact.Restart}, token, "hastop, qmstop root@pam", model.HardStopped},
		"HA for someone else":         {Guest{UnderHA: true}, root, "hastop ann@pve, qmstop root@pam", ""},
		"HA on its own":               {Guest{UnderHA: true}, root, "qmshutdown root@pam, qmstart root@pam", ""},
		"HA guest rebooted by root":   {Guest{UnderHA: true}, root, "qmreboot root@pam", model.Restarted},
		"HA migration of a VM":        {Guest{UnderHA: true, Kind: model.KindVM}, token, "hamigrate, qmigrate root@pam", ""},
		"HA first start":              {Guest{UnderHA: true, Off: true}, token, "hastart, qmstart root@pam, qmreboot", ""},
	} {
		tc.guest.VMID = 101
		var got model.Harm
		for _, found := range (Scope{Logins: []string{tc.login}, Guests: []Guest{tc.guest, {VMID: 102}}}).Find(tasksOf(tc.tasks)) {
			got += found.Observed
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestSurpriseNamesTheGuestAndTheTask(t *testing.T) {
	scope := Scope{Logins: []string{token}, Guests: []Guest{{Name: "db", Address: "vm.db", VMID: 101}}}
	want := []model.Surprise{
		{Name: "db", VMID: 101, Address: "vm.db", Reviewed: "unchanged", Observed: "hard stop", Task: "UPID:pve1:00000000", Failed: true},
	}
	if diff := cmp.Diff(want, scope.Find(tasksOf("qmstop failed"))); diff != "" {
		t.Error(diff)
	}
	want[0].Task, want[0].Failed = "UPID:pve1:00000001", false
	if diff := cmp.Diff(want, scope.Find(tasksOf("qmstop failed, qmstop"))); diff != "" {
		t.Error(diff)
	}
}

func TestScopeHoldsTheGuestsThatTheRootHasNow(t *testing.T) {
	spec := func(vmid int, name string) model.Spec { return model.Spec{VMID: vmid, Name: name} }
	change := func(what impact.Impact, before model.Spec) review.Change {
		return review.Change{Guest: true, Name: before.Name, Impact: what, Before: before}
	}
	state := &model.State{Guests: []model.RecordedGuest{{Spec: spec(101, "kept")}, {Spec: spec(102, "gone")}, {Spec: spec(103, "web")}}}
	scope := Scope{Guests: GuestsOf(&review.Review{Changes: []review.Change{
		change(impact.Destroy, spec(104, "deposed")), change(impact.Restart, spec(103, "web")), change(impact.Forget, spec(103, "web")),
		{Guest: true, Impact: impact.Create, VMID: 102}, {Guest: true, Impact: impact.Create},
	}}, state)}
	live := model.Snapshot{Guests: []model.LiveGuest{
		{VMID: 101, Name: "kept", Status: "stopped"}, {VMID: 103, Name: "stranger", Status: "running", HAState: "started"},
	}}
	describe := func(scope Scope) (lines []string) {
		for _, g := range scope.On(live).Guests {
			lines = append(lines, fmt.Sprint(g.VMID, " ", g.Reviewed, " off:", g.Off, " ha:", g.UnderHA))
		}
		return lines
	}
	want := []string{"101  off:true ha:false", "103 restart off:false ha:true", "104 destroy off:true ha:false"}
	if diff := cmp.Diff(want, describe(scope)); diff != "" {
		t.Error(diff)
	}
	scope.SeveralClusters = true
	if diff := cmp.Diff(want[:1], describe(scope)); diff != "" {
		t.Errorf("with several clusters:\n%s", diff)
	}
}

func TestDowntimeThroughAnotherResourceWasReviewedToo(t *testing.T) {
	state := &model.State{Guests: []model.RecordedGuest{{Spec: model.Spec{VMID: 101}}, {Spec: model.Spec{VMID: 102}}}}
	named := []review.Affected{{VMID: 102}, {VMID: 500}}
	for want, change := range map[[2]impact.Impact]review.Change{
		{impact.None, impact.Stop}:       {Harm: review.Stops, Affects: named},
		{impact.Restart, impact.Restart}: {Harm: review.Restarts},
		{impact.None, impact.None}:       {Harm: review.CutsOff, Affects: named},
	} {
		guests := GuestsOf(&review.Review{Changes: []review.Change{change}}, state)
		if len(guests) != 2 || guests[0].Reviewed != want[0] || guests[1].Reviewed != want[1] {
			t.Errorf("%q gave %+v", change.Harm, guests)
		}
	}
}
