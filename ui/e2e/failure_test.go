package e2e

import (
	"os"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestAGuestsErrorShowsWhileTheApplyRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.declareWeb03("")
	l.run("add", "web-04", "--like", "web-01", "vmid=104", "ip=10.0.0.14/24").ok()
	l.write("hold", "")
	l.write("slow.tf", `resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "while [ -e hold ]; do sleep 0.1; done" }
}`)
	l.cluster.SetFaults(sim.Faults{FailStart: []int{103}, HiddenGuests: []int{104}})
	term := startTerminal(t, l.command("apply", "--yes", "--force"), 160, 60).expect("web-03: cloned → failed to start: ")
	// A refused request leaves no task.
	term.expectMatch(`web-04: failed .*403`)
	l.run("history").ok().says("running", "web-03")
	must(t, os.Remove(l.path("hold")))
	if status := term.expect("Result: failed").wait(); status != 1 {
		t.Errorf("apply exited with %d", status)
	}
	l.run("history", "last").ok().says("web-03: cloned → failed to start")
}
