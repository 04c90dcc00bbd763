package e2e

import (
	"os"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestAFailedStartShowsWhileTheApplyRuns(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.declareWeb03("")
	l.write("hold", "")
	l.write("slow.tf", `resource "terraform_data" "slow" {
  provisioner "local-exec" { command = "while [ -e hold ]; do sleep 0.1; done" }
}`)
	l.cluster.SetFaults(sim.Faults{FailStart: []int{103}})
	term := startTerminal(t, l.command("apply", "--yes"), 160, 60).expect("web-03: cloned → failed to start: ")
	l.run("history").ok().says("running", "web-03")
	must(t, os.Remove(l.path("hold")))
	if status := term.expect("Result: failed").wait(); status != 1 {
		t.Errorf("apply exited with %d", status)
	}
	l.run("history", "last").ok().says("web-03: cloned → failed to start")
}
