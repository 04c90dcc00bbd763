package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pvefleet/proxmox/sim"
)

const leavesAlternateScreen = "\x1b[?1049l"

// save reviews the diff of the open form, which must show these texts, and saves it.
func (term *terminal) save(shows ...string) *terminal {
	term.t.Helper()
	return term.send(keyEnter).expect(append(shows, "Save?")...).send("y").expect("Saved terraform.tfvars", "? help")
}

func TestMainJobInTheConsole(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	original, earlierCalls := l.read("terraform.tfvars"), len(l.cluster.PowerCalls())
	term := startTerminal(t, l.command(), 80, 24)

	// Each declared guest is joined with its live node, status, address and tags.
	term.expectMatch(`▌db-01 +121 +pve1 +● running .* 10\.0\.0\.21 .*in sync`).expect("role-db").
		expectMatch(`proxy-01 +205 +pve3 +● running .* 10\.0\.0\.5 .*in sync`).expectMatch(`legacy-01 +500 .* unmanaged`)

	// An edit changes only its own bytes.
	term.send("e").expect("Edit db-01").send("/memory", keyEnter, "16G").expect("restarts db-01").
		save("-    memory     = 8192", "+    memory     = 16384").expectMatch(`db-01 .* edited: restart`)
	edited := strings.Replace(original, "= 8192\n", "= 16384\n", 1)
	if got := l.read("terraform.tfvars"); got != edited || got == original {
		t.Fatalf("the file is now:\n%s", got)
	}
	term.choose("proxy-01").send("e").expect("Edit proxy-01").send("/node", keyEnter, keyClear, "pve2").expect("recreates proxy-01").save()
	term.choose("web-02").send("c").expect("Add more like web-02", "CREATE").save("web-03").expect("3 edits not applied")
	term.choose("web-01").send("d").expect("DESTROY", "web-01", "Save?").send("y").expectMatch(`web-01 .* to destroy`)

	// The review has the worst first, and names what forces a recreation.
	term.send("p").expect("1 destroy · 1 recreate · 1 restart · 1 create").
		expectMatch(`(?s)DESTROY +web-01 +loses scsi0.*RECREATE +proxy-01 +loses rootfs.*forced by node_name.*RESTART +db-01.*CREATE +web-03`)

	// Nothing is applied until the number of guests that are lost is typed.
	term.send("a").expect("Type 2 to apply", "[x] Back up first").send("y", keyEnter).expect("That is not 2")
	if calls := l.cluster.PowerCalls(); len(calls) != earlierCalls {
		t.Fatalf("guests were touched before the confirmation: %v", calls)
	}
	l.cluster.SetFaults(sim.Faults{HoldClones: true, Agents: map[int]sim.Agent{103: sim.AgentLinkLocal}})
	term.send(keyClear, "2", keyEnter).expect("Applying").expectMatch(`web-03 +cloning`)

	// The new guest is followed past a link-local address to a usable one.
	l.cluster.ChangeFaults(func(f *sim.Faults) { f.HoldClones = false })
	term.expect("✓ Applied").expectMatch(`web-03 .*169\.254\.`)
	l.cluster.SetFaults(sim.Faults{})
	term.expectMatch(`✓ web-03 +cloned → started → agent → 10\.0\.0\.13`)

	if _, exists := l.cluster.Guest(101); exists {
		t.Error("web-01 is still on the cluster")
	}
	db, proxy, web := l.guest(121), l.guest(205), l.guest(103)
	if db.Config["memory"] != "16384" || proxy.Node != "pve2" || web.Config["name"] != "web-03" {
		t.Errorf("the cluster has %+v, %+v and %+v", db, proxy, web)
	}
	term.send(keyEnter).expectMatch(`▌web-03 +103 +pve2 +● running .* 10\.0\.0\.13 .*in sync`)
	term.send("p").expect("Terraform has nothing to change")
	if status := term.send("q").wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestConsoleStaysUsableThroughBadInput(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	original := l.read("terraform.tfvars")
	l.replace("terraform.tfvars", `project     = "shop"`, `project     = "shop`)
	term := startTerminal(t, l.command("--terraform", l.path("no-such-terraform")), 80, 24)
	term.expect("✗ Files: terraform.tfvars:", "Fix the file")

	l.write("terraform.tfvars", strings.Replace(original, "proxmox_insecure = true", "proxmox_insecure = false", 1))
	term.expect("✗ Cluster: the certificate", "db-01").send("!").expect("certificate", "--ca-file").send(keyEscape).expect("db-01")

	l.cluster.SetFaults(sim.Faults{Unauthorized: true})
	l.write("terraform.tfvars", original)
	term.expectMatch(`✗ Cluster: .*(401|rejected)`)

	l.cluster.SetFaults(sim.Faults{})
	term.send(keyCtrlR).expect("● running")
	l.cluster.SetFaults(sim.Faults{Outage: true})
	term.send(keyCtrlR).expect("STALE", "? running")
	l.cluster.SetFaults(sim.Faults{})
	term.expect("● running")

	term.send("p").expect("no-such-terraform")
	if got := l.read("terraform.tfvars"); got != original {
		t.Errorf("the file is now:\n%s", got)
	}
	if err := term.process.Process.Signal(syscall.SIGTERM); err != nil || term.wait() != 0 {
		t.Fatalf("the console did not end cleanly: %v", err)
	}
	if !strings.Contains(term.transcript(), leavesAlternateScreen) {
		t.Error("the terminal was not restored")
	}
}

func TestTerminalIsRestoredAfterACrash(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	// The outer shell stands for the user's, which stays when the console dies.
	shell := l.program("sh", "-c", `sh -c 'echo $$ >.pid; exec "$0" --offline' "$0"; read -r line; echo "typed $line"`, binary)
	shell.Env = append(shell.Env, "GOTRACEBACK=none")
	term := startTerminal(t, shell, 80, 24).expect("db-01")
	pid, err := strconv.Atoi(strings.TrimSpace(l.read(".pid")))
	must(t, err)
	must(t, syscall.Kill(pid, syscall.SIGABRT))
	l.eventually("the crash is reported where it can be read", func() bool {
		_, after, _ := strings.Cut(term.transcript(), leavesAlternateScreen)
		return strings.Contains(after, "SIGABRT")
	})
	// In raw mode the return key would not end the line.
	term.send("again", keyEnter).expect("typed again")
}

func TestConsoleNeedsATerminal(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	l.run().exits(2).says("needs a terminal", "pvefleet list", "pvefleet status")
	l.run("lst").exits(2).says("Did you mean", "list")
	l.run("__complete", "set", "web").ok().says("web-01 web-02")
}
