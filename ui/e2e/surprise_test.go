package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/proxmox/sim"
)

type surpriseRow struct {
	Name               string
	VMID               int
	Reviewed, Observed string
}

// expectSurprises checks the JSON of an apply that was watched throughout.
func expectSurprises(r result, want ...surpriseRow) {
	r.t.Helper()
	got := decode[struct {
		Surprises []surpriseRow
		Watched   bool
	}](r)
	if diff := cmp.Diff(append([]surpriseRow{}, want...), got.Surprises); diff != "" || !got.Watched {
		r.t.Errorf("%s: watched: %v; surprises (-want +got):\n%s\n%s", r.line, got.Watched, diff, r.stderr)
	}
}

// wrapTerraform has a shell script run in place of the CLI, which it finds in $REAL.
func (l *lab) wrapTerraform(script string) {
	l.t.Helper()
	path := filepath.Join(l.home, filepath.Base(terraformCLI))
	must(l.t, os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nREAL='%s'\n%s\nexec \"$REAL\" \"$@\"\n", terraformCLI, script), 0o700))
	l.env = append(l.env, "PVEFLEET_TERRAFORM="+path)
}

// misleadTheReview changes the memory and tags of db-01, and hides the memory from the review, as a wrong rule would.
func (l *lab) misleadTheReview() {
	l.t.Helper()
	l.run("set", "db-01", "memory_mb=12344", "tags+=canary").ok()
	l.wrapTerraform(`if [ "$1" = show ]; then "$REAL" "$@" | sed 's/":12344/":8192/g'; exit; fi`)
}

func TestApplyStopsAtARestartThatWasNotReviewed(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.misleadTheReview()
	l.write("later.tf", `resource "terraform_data" "gate" {
  depends_on = [proxmox_virtual_environment_vm.workload]
  provisioner "local-exec" { command = "exec sleep 170" }
}
resource "terraform_data" "later" { depends_on = [terraform_data.gate] }`)
	const said = "db-01 (121) was restarted, but the review showed an update with no downtime."
	want := surpriseRow{"db-01", 121, "update", "restart"}

	applied := l.run("apply", "--yes", "--json").exits(1).says(said, "never started terraform_data.later")
	l.expectResult(applied, "cancelled")
	expectSurprises(applied, want)
	expectSurprises(l.run("attach", "--json").exits(1).says(said), want)
	expectSurprises(l.run("history", "last", "--json").ok(), want)
	l.run("history", "last").ok().says(said, "Step 1 of 1 (apply)", ":qmshutdown:121:")
	l.run("history").ok().says("cancelled: surprise restart of db-01")
	l.expectWholeState()

	startTerminal(t, l.command(), 80, 24).expect("web-01").send("5").expect("Surprise").send("\r").expect("db-01 (121) was restarted")
}

func TestSurpriseInTheLastChangeStillFailsTheApply(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.misleadTheReview()
	// A token without this privilege sees nothing in the cluster's own list of tasks.
	l.cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"Sys.Audit"}})
	applied := l.run("apply", "--yes", "--json", "--allow-downtime").exits(1)
	l.expectResult(applied, "cancelled")
	expectSurprises(applied, surpriseRow{"db-01", 121, "update", "restart"})
}

func TestOnlyTheProvidersTasksOnTheRootsGuestsTrip(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.Edit(102, func(guest *sim.Guest) { guest.HAState = "started" })
	user, _, _ := strings.Cut(sim.TokenID, "!")
	must(t, l.cluster.PowerAs(sim.TokenID, 101, "reboot"))
	term := l.startSlowClone(true)
	for _, task := range []struct {
		login  string
		vmid   int
		action string
	}{
		{"alice@pve", 101, "reboot"}, {user, 121, "reboot"}, {user + "!other", 205, "reboot"},
		{"alice@pve", 102, "stop"}, {sim.TokenID, 500, "stop"},
	} {
		must(t, l.cluster.PowerAs(task.login, task.vmid, task.action))
	}
	l.releaseClones()
	term.expect("✓ Applied")
	expectSurprises(l.run("attach", "--json", "--wait", "0").ok())
}

func TestConsoleShowsASurpriseOnAGuestThatThePlanLeavesAlone(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.Edit(101, func(guest *sim.Guest) { guest.HAState = "started" })
	term := l.startSlowClone(true)
	must(t, l.cluster.PowerAs(sim.TokenID, 101, "stop"))
	term.expect("Cancelling", "web-01 (101) had its power cut")
	l.eventually("Terraform has the interrupt", func() bool { return strings.Contains(l.run("history", "last").stdout, "Interrupt received") })
	l.releaseClones()
	term.expect("Surprise", "1 never started")
	expectSurprises(l.run("attach", "--json").exits(1), surpriseRow{"web-01", 101, "unchanged", "hard stop"})
	l.expectWholeState()
}

func TestUnreadableTasksAreSaidAndStopNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("set", "db-01", "tags+=canary").ok()
	l.cluster.SetFaults(sim.Faults{TasksUnreadable: true})
	applied := l.run("apply", "--yes", "--json").ok().says("tasks were not all watched", "no task list from pve1, pve2, pve3")
	if !l.expectResult(applied, "applied").hasFinding("not-watched") || decode[struct{ Watched bool }](applied).Watched {
		t.Errorf("the result passes for watched:\n%s", applied.stdout)
	}
	l.run("history", "last").ok().says("tasks were not all watched")
}

func TestVMIDThatPassesToAnotherGuestAtThePromptIsSpared(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("remove", "web-02").ok()
	term := startTerminal(t, l.command("apply"), 120, 60).expect("Type its name")
	l.cluster.Edit(102, func(guest *sim.Guest) { guest.Config["net0"] = "virtio=BC:24:11:00:AA:BB,bridge=vmbr0" })
	if status := term.send("web-02\r").expect("VMID 102 may no longer be web-02").wait(); status != 3 || len(l.cluster.Writes()) > 0 {
		t.Errorf("the apply ended with %d after %v", status, l.cluster.Writes())
	}
}

func TestPluginCookieInTheEnvironmentChangesNoCommand(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.env = append(l.env, "TF_PLUGIN_MAGIC_COOKIE=left-over")
	l.run("list").ok().says("web-01", "db-01")
}
