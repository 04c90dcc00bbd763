package watching

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pvefleet/model"
)

func TestVisibleRowsAreAskedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(1000)
		w := watch(t, monitorOf(cluster))
		if view := w.after(latency); len(view.Snapshot.Guests) != 1000 || view.Addresses[900].State != model.AddressNotAsked {
			t.Fatalf("the list waits for more than one request: %d guests", len(view.Snapshot.Guests))
		}
		for _, visible := range [][]int{span(900, 40), span(700, 40)} {
			w.Prioritize(visible)
			if left := withoutAddress(w.after(300*time.Millisecond), visible); len(left) > 0 {
				t.Errorf("still blank: %v", left)
			}
		}
	})
}

func TestRequestsAtFirstAndAtRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(300)
		for _, vmid := range []int{100, 101} {
			cluster.edit(vmid, func(g *model.LiveGuest) { g.Status, g.Uptime = "stopped", 0 })
		}
		cluster.configs[102] = model.GuestConfig{"agent": "0"}
		w := watch(t, monitorOf(cluster))
		w.Track([]int{101})
		view := w.after(4900 * time.Millisecond)
		requests := cluster.takeRequests()
		if want := 5 + 297*2 + 2; len(requests) != want || count(requests, "config 100") != 0 || view.Configs[101] == nil {
			t.Errorf("%d requests at first, want %d", len(requests), want)
		}
		view = w.after(time.Second)
		if !slices.Equal(withoutAddress(view, span(100, 300)), []int{100, 101, 102}) || view.Addresses[102].State != model.AddressAgentOff {
			t.Errorf("blank: %v", withoutAddress(view, span(100, 300)))
		}
		cluster.takeRequests()
		w.after(50 * time.Second)
		if requests := cluster.takeRequests(); len(requests) != 3*count(requests, "list") {
			t.Errorf("at rest: %v", requests)
		}
		cluster.answer(399, model.Address{IP: "10.9.9.9", State: model.AddressOK})
		view = w.after(20 * time.Minute)
		requests = cluster.takeRequests()
		if view.Addresses[399].IP != "10.9.9.9" || count(requests, "agent 399") > 2 {
			t.Errorf("the slow round gave %v in %d queries", view.Addresses[399], count(requests, "agent 399"))
		}
	})
}

func TestHangingAgentsDoNotHoldUpTheOtherRows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(600)
		for vmid := 100; vmid < 700; vmid += 20 {
			cluster.hanging[vmid] = true
		}
		w := watch(t, monitorOf(cluster))
		w.Prioritize(span(100, 40))
		if left := withoutAddress(w.after(500*time.Millisecond), span(100, 40)); !slices.Equal(left, []int{100, 120}) {
			t.Errorf("blank: %v", left)
		}
		// By now the background round is stuck on a hanging agent on every node.
		w.after(5 * time.Second)
		w.Prioritize(span(601, 19))
		if left := withoutAddress(w.after(500*time.Millisecond), span(601, 19)); len(left) > 0 {
			t.Errorf("blank after scrolling: %v", left)
		}
		if view := w.after(time.Minute); len(withoutAddress(view, span(100, 600))) != 30 ||
			view.Addresses[680].State != model.AddressAgentSilent {
			t.Errorf("blank in the end: %v", withoutAddress(view, span(100, 600)))
		}
	})
}

func TestBootingGuestsDoNotStarveTheBackgroundRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(30)
		for _, vmid := range span(200, 9) {
			cluster.add(vmid, time.Second)
			cluster.hanging[vmid] = true
		}
		if left := withoutAddress(watch(t, monitorOf(cluster)).after(time.Minute), span(100, 30)); len(left) > 0 {
			t.Errorf("blank: %v", left)
		}
	})
}

func TestNewAndRestartedGuestsAreFollowedToTheirAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(3)
		w := watch(t, monitorOf(cluster))
		w.after(time.Minute)
		cluster.change(func() { cluster.add(200, 0) })
		cluster.edit(200, func(g *model.LiveGuest) { g.Status, g.Name = "unknown", "" })
		cluster.edit(100, func(g *model.LiveGuest) { g.Uptime = time.Second })
		for _, step := range []model.Address{
			{State: model.AddressAgentSilent},
			{State: model.AddressLinkLocal, Detail: "169.254.7.3"},
			{State: model.AddressOK, IP: "2001:db8::7", Provisional: true},
			{State: model.AddressOK, IP: "10.9.9.9"},
		} {
			cluster.answer(100, step)
			cluster.answer(200, step)
			if view := w.after(7 * time.Second); view.Addresses[100] != step || view.Addresses[200] != step {
				t.Fatalf("got %#v and %#v, want %#v", view.Addresses[100], view.Addresses[200], step)
			}
		}
		cluster.takeRequests()
		w.after(time.Minute)
		if requests := cluster.takeRequests(); count(requests, "agent 100")+count(requests, "agent 200") > 0 {
			t.Errorf("still asked: %v", requests)
		}
	})
}

func TestAnEndedTaskHasItsGuestReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(3)
		cluster.tasks = []model.Task{{UPID: "a", VMID: 101, Type: "resize"}}
		w := watch(t, monitorOf(cluster))
		if task, running := w.after(time.Minute).RunningTask(101); !running || task.Action() != "resize disk" {
			t.Errorf("got %v", task)
		}
		cluster.change(func() {
			cluster.tasks = []model.Task{{UPID: "a", VMID: 101, Ended: time.Now()}}
			cluster.configs[101] = model.GuestConfig{"agent": "1", "scsi1": "local:1,size=9G"}
		})
		if config := w.after(12 * time.Second).Configs[101]; config["scsi1"] == "" {
			t.Errorf("got %v", config)
		}
	})
}

func TestAnOutageKeepsTheDataBacksOffAndEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(30)
		w := watch(t, monitorOf(cluster))
		before := w.after(3 * time.Second)
		cluster.change(func() { cluster.err = model.ErrUnreachable })
		cluster.takeRequests()
		view := w.after(5 * time.Minute)
		keptData := view.Snapshot.At.Equal(before.Snapshot.At) && view.Addresses[100].IP != ""
		if !view.Stale || view.Halted || !errors.Is(view.Err, model.ErrUnreachable) || !keptData {
			t.Errorf("stale %v, halted %v, error %v", view.Stale, view.Halted, view.Err)
		}
		if requests := cluster.takeRequests(); len(requests) > 15 || len(requests) != count(requests, "list") {
			t.Errorf("asked: %v", requests)
		}
		cluster.change(func() { cluster.err = nil })
		if view := w.after(longestBackOff + time.Second); view.Stale || view.Err != nil {
			t.Errorf("did not recover: %v", view.Err)
		}
	})
}

func TestRejectedCredentialsStopThePolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(30)
		cluster.err = model.ErrUnauthorized
		w := watch(t, monitorOf(cluster))
		w.Prioritize(span(100, 30))
		if view, requests := w.after(time.Hour), cluster.takeRequests(); !view.Halted || view.Stale || len(requests) != 1 {
			t.Errorf("halted %v after %v", view.Halted, requests)
		}
		w.Prioritize([]int{100})
		if w.after(time.Hour); len(cluster.takeRequests()) > 0 {
			t.Error("scrolling ended the halt")
		}
		cluster.change(func() { cluster.err = nil })
		w.Refresh()
		if view := w.after(time.Second); view.Halted || view.Addresses[100].IP == "" {
			t.Errorf("still halted: %v", view.Err)
		}
	})
}

func TestTheConnectionCanArriveLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		connections := make(chan Cluster, 1)
		w := watch(t, NewConnectingMonitor(func() (Cluster, error) {
			if len(connections) == 0 {
				return nil, model.ErrNoCredentials
			}
			return <-connections, nil
		}))
		w.SetApplying(true)
		if view := w.after(time.Minute); !view.Halted || !errors.Is(view.Err, model.ErrNoCredentials) || view.Survey() != nil {
			t.Errorf("got %v", view.Err)
		}
		cluster := newFake(3)
		connections <- cluster
		w.Refresh()
		if view := w.after(time.Second); len(view.Survey().Guests) != 3 || !cluster.applying {
			t.Errorf("got %v", view.Err)
		}
	})
}

func TestRestingHalvesThePaceAndWakingCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, monitorOf(newFake(3)))
		w.SetResting(true)
		w.after(time.Second)
		first := w.view.Snapshot.At
		if view := w.after(7 * time.Second); !view.Snapshot.At.Equal(first) {
			t.Error("the list was read at the usual pace")
		}
		w.SetResting(false)
		if view := w.after(time.Second / 2); !view.Snapshot.At.After(first) {
			t.Error("the list was not read on waking")
		}
	})
}

func TestAnApplyPausesTheBackgroundRound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := watch(t, monitorOf(newFake(30)))
		w.SetApplying(true)
		w.Prioritize(span(100, 2))
		if left := withoutAddress(w.after(time.Minute), span(100, 30)); !slices.Equal(left, span(102, 28)) {
			t.Errorf("blank: %v", left)
		}
		w.SetApplying(false)
		if left := withoutAddress(w.after(3*time.Second), span(100, 30)); len(left) > 0 {
			t.Errorf("blank after the apply: %v", left)
		}
	})
}

func TestOnlyAGuestThatIsSurelyGoneIsMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(3)
		w := watch(t, monitorOf(cluster))
		w.Track([]int{100, 101})
		w.after(time.Second)
		cluster.change(func() {
			cluster.hidden[100] = true
			delete(cluster.guests, 101)
		})
		view := w.until(t, "both absent", func(v View) bool { return len(v.Snapshot.Guests) == 1 })
		if view.Permissions != nil {
			t.Error("the old permissions vouch for the new list")
		}
		if view = w.after(time.Second); view.Permissions.Allows("/vms/100", "VM.Audit") || !view.Permissions.Allows("/vms/101", "VM.Audit") {
			t.Errorf("got %v", view.Permissions)
		}
	})
}

func TestATaskThatCannotBeWatchedIsNotShownAsRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(3)
		cluster.tasks = []model.Task{{UPID: "a", VMID: 101, Node: "pve3", Type: "vzdump"}}
		w := watch(t, monitorOf(cluster))
		view := w.after(time.Minute)
		view.Snapshot.Nodes = []model.Node{{Name: "pve3", Status: "offline"}}
		if _, running := view.RunningTask(101); running || len(view.Tasks) != 1 {
			t.Errorf("on a dead node: %v", view.Tasks)
		}
		cluster.change(func() { cluster.tasksErr = model.ErrUnreachable })
		if task, running := w.after(time.Minute).RunningTask(101); running {
			t.Errorf("with no list of tasks: %v", task)
		}
	})
}
