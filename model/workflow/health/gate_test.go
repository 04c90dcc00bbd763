package health

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

const patience = time.Minute

func setUp(t *testing.T, faults sim.Faults, adjust func(*sim.Guest)) (*sim.Cluster, Gate, Guest) {
	t.Helper()
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	vm := sim.NewVM(101, "web-01", "pve1")
	vm.Config["ipconfig0"] = "ip=10.0.0.11/24"
	guest := Guest{Name: "web-01", Spec: vm.Spec(), New: true}
	if adjust != nil {
		adjust(&vm)
	}
	cluster.Add(vm)
	cluster.SetFaults(faults)
	client, err := proxmox.New(cluster.Connection())
	if err != nil {
		t.Fatal(err)
	}
	return cluster, Gate{Cluster: client, Wait: patience}, guest
}

func lastReport(t *testing.T, gate Gate, guest Guest) (last Report) {
	t.Helper()
	down := gate.Pass(t.Context(), []Guest{guest}, func(r Report) { last = r })
	if (len(down) > 0) != (last.State == model.HealthDown) {
		t.Errorf("down = %v after %+v", down, last)
	}
	return last
}

func noAgent(vm *sim.Guest) { vm.Config["agent"] = "0" }

func TestAGuestPassesItsAddressCloudInitAndTheCheckInTurn(t *testing.T) {
	t.Parallel()
	cluster, gate, guest := setUp(t, sim.Faults{CloudInitFor: 1 << 62}, nil)
	var runs [][]string
	gate.Check = func(_ context.Context, env []string) error {
		if runs = append(runs, env); len(runs) < 2 {
			return errors.New("not yet")
		}
		return nil
	}
	var details []string
	gate.Pass(t.Context(), []Guest{guest}, func(r Report) {
		if details = append(details, r.Detail); len(details) == 2 {
			cluster.SetFaults(sim.Faults{})
		}
	})
	want := []string{
		"waiting for its address", "10.0.0.11 → waiting for cloud-init", "10.0.0.11 → cloud-init done → waiting for the check",
		"10.0.0.11 → cloud-init done → check passed",
	}
	const env = "PVEFLEET_NAME=web-01 PVEFLEET_IP=10.0.0.11 PVEFLEET_VMID=101 PVEFLEET_NODE=pve1"
	if !slices.Equal(details, want) || strings.Join(runs[1], " ") != env {
		t.Errorf("got %q, with %q", details, runs)
	}
}

func TestWhatCountsAsUp(t *testing.T) {
	t.Parallel()
	broken := sim.Faults{CloudInitErrors: map[int]string{101: "runcmd failed"}}
	for _, test := range []struct {
		want    string
		faults  sim.Faults
		adjust  func(*sim.Guest)
		old     bool
		checked bool
	}{
		{want: "down cloud-init failed: runcmd failed", faults: broken},
		{want: "up 10.0.0.11 → cloud-init done, with errors", faults: broken, old: true},
		{want: "up 10.0.0.11", faults: sim.Faults{MissingPrivileges: []string{"VM.GuestAgent.FileRead", "VM.GuestAgent.Unrestricted"}}},
		{want: "up running → check passed", adjust: noAgent, checked: true},
	} {
		_, gate, guest := setUp(t, test.faults, test.adjust)
		if guest.New = !test.old; test.checked {
			gate.Check = func(_ context.Context, env []string) error {
				if !slices.Contains(env, "PVEFLEET_IP=10.0.0.11") {
					t.Errorf("the check lacks the declared address: %q", env)
				}
				return nil
			}
		}
		if last := lastReport(t, gate, guest); string(last.State)+" "+last.Detail != test.want {
			t.Errorf("got %s %s, want %s", last.State, last.Detail, test.want)
		}
	}
}

func TestAGuestThatDoesNotComeBackIsDown(t *testing.T) {
	t.Parallel()
	for name, adjust := range map[string]func(*sim.Guest){
		"off":                     func(vm *sim.Guest) { vm.Running = false },
		"off, with no agent":      func(vm *sim.Guest) { vm.Running, vm.Config["agent"] = false, "0" },
		"at another address":      func(vm *sim.Guest) { vm.Config["ipconfig0"] = "ip=10.0.0.99/24" },
		"with a check that fails": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, gate, guest := setUp(t, sim.Faults{}, adjust)
			if gate.Wait = 500 * time.Millisecond; adjust == nil {
				gate.Check = func(context.Context, []string) error { return errors.New("no") }
			}
			if last := lastReport(t, gate, guest); last.State != model.HealthDown || !strings.HasSuffix(last.Detail, "(waited 500ms)") {
				t.Errorf("got %+v", last)
			}
		})
	}
}

func TestACancelLeavesTheGuestUndecided(t *testing.T) {
	t.Parallel()
	_, gate, guest := setUp(t, sim.Faults{AllAgents: sim.AgentSilent}, nil)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last Report
	if down := gate.Pass(ctx, []Guest{guest}, func(r Report) { last = r; cancel() }); len(down) > 0 || last.State != model.HealthWaiting {
		t.Errorf("got %v after %+v", down, last)
	}
}
