package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

// mishaps are the ways in which a user leaves an apply, each with the result that the apply must come to.
var mishaps = map[string]struct {
	console bool
	happen  func(*terminal)
	result  string
}{
	"console quit":    {true, func(term *terminal) { term.send("q").expect("pvefleet attach").wait() }, "applied"},
	"console killed":  {true, func(term *terminal) { _ = term.process.Process.Kill(); term.wait() }, "applied"},
	"console hung up": {true, func(term *terminal) { term.hangUp(); term.wait() }, "applied"},
	"console Ctrl-C five times": {true, func(term *terminal) {
		term.send(strings.Repeat(keyCtrlC, 5)).expect("Cancelling", "Already cancelled")
	}, "cancelled"},
	"command Ctrl-C five times": {false, func(term *terminal) {
		term.send(keyCtrlC).expect("Cancelling", "still running: web-03")
		for presses := 1; presses < 5; presses++ {
			term.send(keyCtrlC).await("answer each press", func(screen string) bool { return strings.Count(screen, "Already cancelled") == presses })
		}
	}, "cancelled"},
}

// startSlowClone returns once the clone of web-03 is under way. It lasts until releaseClones.
func (l *lab) startSlowClone(console bool) *terminal {
	l.t.Helper()
	l.declareWeb03("")
	l.write("later.tf", `resource "terraform_data" "later" { depends_on = [proxmox_virtual_environment_vm.workload] }`)
	l.cluster.SetFaults(sim.Faults{HoldClones: true})
	var term *terminal
	if console {
		term = startTerminal(l.t, l.command(), 80, 24).expect("web-03").send("p").expect("CREATE").send("a").expect("Apply this plan?").send("y")
	} else {
		term = startTerminal(l.t, l.command("apply", "--yes"), 120, 60)
	}
	term.expect("cloning")
	l.eventually("the clone runs", func() bool { return l.cluster.Cloning() > 0 })
	return term
}

func (l *lab) releaseClones() { l.cluster.SetFaults(sim.Faults{}) }

// expectWholeState checks that the state contains every guest that the root created, and that its lock is free.
func (l *lab) expectWholeState() {
	l.t.Helper()
	var state struct {
		Resources []struct {
			Instances []struct {
				Attributes struct {
					VMID int `json:"vm_id"`
				}
			}
		}
	}
	must(l.t, json.Unmarshal([]byte(l.terraform("state", "pull").ok().stdout), &state))
	recorded := map[int]bool{}
	for _, resource := range state.Resources {
		for _, instance := range resource.Instances {
			recorded[instance.Attributes.VMID] = true
		}
	}
	for _, guest := range l.cluster.Guests() {
		if !recorded[guest.VMID] && !strings.HasPrefix(guest.Name(), "legacy-") {
			l.t.Errorf("guest %d is outside the state", guest.VMID)
		}
	}
	l.expectFreeLock()
}

// expectFreeLock takes the lock in the cheapest way, with a removal that is only rehearsed.
func (l *lab) expectFreeLock() {
	l.t.Helper()
	l.terraform("state", "rm", "-dry-run", "-lock-timeout=60s", "proxmox_virtual_environment_vm.workload").ok()
}

func surviveMishaps(t *testing.T, open func(*testing.T) *lab) {
	for name, mishap := range mishaps {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := open(t)
			mishap.happen(l.startSlowClone(mishap.console))
			if mishap.result == "cancelled" {
				interrupted := func() bool { return strings.Contains(l.run("history", "last").stdout, "Interrupt received") }
				l.eventually("Terraform has the interrupt", interrupted)
			}
			l.run("apply", "--yes").exits(3).says("an apply is running", "pvefleet attach")
			later := startTerminal(t, l.command(), 80, 24).expect("web-03", "cloning", "safe to quit")
			l.releaseClones()
			later.expectMatch("✓ Applied|■ Cancelled")
			l.expectResult(l.run("attach", "--json", "--wait", "0"), mishap.result)
			l.guest(103)
			l.expectWholeState()
		})
	}
	t.Run("console killed during a plan", func(t *testing.T) {
		t.Parallel()
		l := open(t)
		term := startTerminal(t, l.command(), 80, 24).expect("web-01")
		l.cluster.SetFaults(sim.Faults{Latency: 300 * time.Millisecond})
		l.cluster.ResetCounters()
		term.send("p")
		// Only the provider sends this request, and Terraform holds the lock by then.
		l.eventually("the refresh runs", func() bool { return l.cluster.Requests("/storage/nfs/content") > 0 })
		must(t, term.process.Process.Kill())
		l.cluster.SetFaults(sim.Faults{})
		l.expectFreeLock()
	})
}

func TestApplyOutlivesItsConsole(t *testing.T) {
	t.Parallel()
	surviveMishaps(t, func(t *testing.T) *lab { return newLab(t) })
}

func TestForcedStopKeepsTheStateAndNamesTheStray(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("quick.tf", `resource "terraform_data" "quick" {}`)
	term := l.startSlowClone(false).expect("terraform_data.quick: created")
	l.run("attach", "--force-stop").exits(3).says("--confirm stop")
	report := l.expectResult(l.run("attach", "--force-stop", "--confirm", "stop", "--json").exits(1), "cancelled")
	if !report.hasFinding("state-copy") || !report.hasFinding("outside-state") {
		t.Errorf("the account is %+v", report.Findings)
	}
	copies, _ := filepath.Glob(filepath.Join(l.home, "state/pvefleet/roots/*/state-copies/*"))
	if len(copies) != 1 {
		t.Fatalf("the copies are %q", copies)
	}
	kept, _ := os.ReadFile(copies[0])
	if !strings.Contains(string(kept), `"quick"`) || !strings.Contains(l.read("terraform.tfstate"), `"quick"`) {
		t.Error("what was done before the stop is missing from the state or its copy")
	}
	if status := term.expect("stopped while cloning").wait(); status != 1 {
		t.Errorf("the apply's own command ended with %d", status)
	}
	l.expectFreeLock()
}

func TestUnsavedStateBlocksTheApplyUntilItIsPushed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	older := l.read("terraform.tfstate")
	l.terraform("taint", `proxmox_virtual_environment_vm.workload["db-01"]`).ok()
	l.write("errored.tfstate", older)
	l.run("recover").exits(1).says("errored.tfstate is kept", "serial")

	l.write("errored.tfstate", l.read("terraform.tfstate"))
	l.write("terraform.tfstate", older)
	l.run("apply", "--yes").exits(3).says("errored.tfstate", "pvefleet recover")
	l.run("recover").ok().says("The state is pushed")
	l.run("recover").ok().says("nothing to recover")
	if !strings.Contains(l.read("terraform.tfstate"), `"tainted"`) {
		t.Error("the pushed state is not in force")
	}

	l.write("terraform.tfstate.backup", older)
	l.write("terraform.tfstate", "")
	l.run("plan").exits(3).says("The state file is empty", "terraform.tfstate.backup")
}
