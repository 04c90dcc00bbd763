package watching

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pvefleet/model"
)

func waitFor(
	t *testing.T, cluster *fake, timeout time.Duration, onChange func(Progress), targets ...Target,
) ([]Progress, time.Duration, error) {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	started := time.Now()
	progress, err := NewWaiter(cluster).Wait(ctx, targets, onChange)
	return progress, time.Since(started), err
}

func TestWaitFollowsAGuestFromNothingThroughAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(1)
		for at, step := range []func(){
			func() { cluster.add(200, 0); cluster.addresses[200] = model.Address{State: model.AddressAgentSilent} },
			func() { cluster.err = model.ErrUnreachable },
			func() { cluster.err, cluster.addresses[200] = nil, model.Address{State: model.AddressLinkLocal} },
			func() {
				cluster.addresses[200] = model.Address{State: model.AddressOK, IP: "fd00::7", Provisional: true}
			},
			func() { cluster.addresses[200] = model.Address{State: model.AddressOK, IP: "10.0.0.7"} },
		} {
			time.AfterFunc(time.Duration(at+1)*10*time.Second, func() { cluster.change(step) })
		}
		declared := &model.Spec{Kind: model.KindVM, Agent: true, Started: true, NICs: []model.NIC{{IPv4: "10.0.0.8/24"}}}
		var steps []string
		record := func(p Progress) { steps = append(steps, p.Address.String()) }
		progress, _, err := waitFor(t, cluster, time.Hour, record, Target{Name: "vm-200", Declared: declared})
		if want := []string{"agent silent", "link-local only", "fd00::7", "10.0.0.7"}; err != nil || !slices.Equal(steps, want) {
			t.Fatalf("got %q, %v", steps, err)
		}
		if p := progress[0]; p.VMID != 200 || !p.Done || !p.Differs {
			t.Errorf("got %+v", p)
		}
	})
}

func TestGuestsThatCanNeverReportAreNotWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(4)
		cluster.configs[100] = model.GuestConfig{}
		cluster.edit(101, func(g *model.LiveGuest) { g.Template = true })
		cluster.addresses[102] = model.Address{State: model.AddressNoPermission}
		progress, took, err := waitFor(t, cluster, time.Hour, nil,
			Target{VMID: 100}, Target{VMID: 101}, Target{VMID: 102}, Target{VMID: 103, Declared: &model.Spec{}},
			Target{Name: "unborn", Declared: &model.Spec{Kind: model.KindVM, Started: true}})
		if err != nil || took > time.Second {
			t.Fatalf("took %v: %v", took, err)
		}
		for i, why := range []string{"agent is off", "template", "VM.GuestAgent.Audit", "declared stopped", "agent is off"} {
			if !strings.Contains(progress[i].Why(), why) {
				t.Errorf("%s: %q lacks %q", progress[i].Label(), progress[i].Why(), why)
			}
		}
	})
}

func TestATimeOutNamesWhoIsStuckAndWhy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(4)
		cluster.hanging[101] = true
		cluster.addresses[102] = model.Address{State: model.AddressLinkLocal, Detail: "169.254.7.3"}
		cluster.edit(103, func(g *model.LiveGuest) { g.NodeDown = true })
		targets := []Target{{VMID: 100}, {VMID: 101}, {VMID: 102}, {VMID: 103}, {VMID: 999}}
		progress, took, err := waitFor(t, cluster, time.Minute, nil, targets...)
		if !errors.Is(err, model.ErrTimedOut) || took != time.Minute || !progress[0].Ready() || strings.Contains(err.Error(), "vm-100") {
			t.Fatalf("took %v: %v", took, err)
		}
		for _, text := range []string{
			"vm-101: its guest agent does not respond", "169.254.7.3", "vm-103: its node", "guest 999: the cluster does not list it",
		} {
			if !strings.Contains(err.Error(), text) {
				t.Errorf("%q lacks %q", err, text)
			}
		}
	})
}

func TestAProvisionalAddressIsTakenInTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(1)
		cluster.add(101, time.Second)
		for _, c := range []struct {
			vmid          int
			timeout, most time.Duration
		}{{100, time.Hour, 2 * briefGrace}, {101, time.Hour, 2 * provisionalGrace}, {101, time.Second, time.Second}} {
			cluster.answer(c.vmid, model.Address{State: model.AddressOK, IP: "fd00::7", Provisional: true})
			progress, took, err := waitFor(t, cluster, c.timeout, nil, Target{VMID: c.vmid})
			if err != nil || took > c.most || !progress[0].Ready() {
				t.Errorf("%+v took %v: %v", c, took, err)
			}
		}
	})
}

func TestWaitGivesUpOnAClusterThatNeverAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(1)
		cluster.err = model.ErrUntrusted
		if _, took, err := waitFor(t, cluster, time.Hour, nil, Target{VMID: 100}); !errors.Is(err, model.ErrUntrusted) || took > time.Second {
			t.Errorf("took %v: %v", took, err)
		}
	})
}

func TestIPv6ThatArrivesFirstFoolsNoWaitWhateverTheUptime(t *testing.T) {
	ipv6 := model.Address{State: model.AddressOK, IP: "fd00::7", Provisional: true}
	for name, c := range map[string]struct {
		first model.Address
		lease time.Duration
	}{
		"it boots during the wait": {model.Address{State: model.AddressAgentSilent}, 15 * time.Second},
		"it has just booted":       {ipv6, 4 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			cluster := newFake(1)
			cluster.answer(100, c.first)
			time.AfterFunc(time.Second, func() { cluster.answer(100, ipv6) })
			time.AfterFunc(c.lease, func() { cluster.answer(100, model.Address{State: model.AddressOK, IP: "10.0.0.7"}) })
			if progress, _, err := waitFor(t, cluster, time.Hour, nil, Target{VMID: 100}); err != nil || progress[0].Address.IP != "10.0.0.7" {
				t.Errorf("%s: got %v, %v", name, progress[0].Address, err)
			}
		})
	}
}

func TestANamesakeIsNotTakenForAGuestThatIsToBeCreated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := newFake(2)
		cluster.edit(100, func(g *model.LiveGuest) { g.Name = "vm-200" })
		cluster.edit(101, func(g *model.LiveGuest) {
			g.Name, g.Uptime, g.Tags = "vm-200", time.Second, []string{"environment-prod"}
		})
		time.AfterFunc(10*time.Second, func() { cluster.change(func() { cluster.add(200, 0) }) })
		declared := &model.Spec{Kind: model.KindVM, Agent: true, Started: true, Tags: []string{"environment-dev"}}
		progress, _, err := waitFor(t, cluster, time.Minute, nil, Target{Name: "vm-200", Declared: declared})
		if err != nil || progress[0].Address.IP != ipOf(200) {
			t.Errorf("got %+v, %v", progress, err)
		}
	})
}
