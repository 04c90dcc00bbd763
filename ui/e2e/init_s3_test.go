//go:build s3

package e2e

import (
	"os"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestS3BackendThatInitWrites(t *testing.T) {
	l := newLab(t, unapplied)
	l.env = append(l.env, "AWS_ACCESS_KEY_ID=tests", "AWS_SECRET_ACCESS_KEY="+s3Secret)
	l.initRoot("remote", "--s3-endpoint", startS3(t).String(), "--s3-bucket", "states")
	l.run("add", "web-01", "ip_address=dhcp").ok()

	l.cluster.SetFaults(sim.Faults{HoldClones: true})
	apply := l.command("apply", "--yes")
	must(t, apply.Start())
	l.eventually("the clone has begun", func() bool { return l.cluster.Cloning() > 0 })
	l.terraform("plan").exits(1).says("Error acquiring the state lock")
	l.cluster.SetFaults(sim.Faults{})
	must(t, apply.Wait())

	l.terraform("plan", "-detailed-exitcode").ok()
	if _, err := os.Stat(l.path("terraform.tfstate")); err == nil {
		t.Error("the state is a local file")
	}
}
