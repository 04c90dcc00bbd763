package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

// addRoot writes a root of guests with no disk, in the lab's repository.
func (l *lab) addRoot(name string, cluster *sim.Cluster, guests string) {
	l.t.Helper()
	must(l.t, os.MkdirAll(l.path(name), 0o700))
	l.write(name+"/terraform.tfvars", "vms = {\n"+guests+"\n}\n")
	l.write(name+"/main.tf", fmt.Sprintf(`terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}
provider "proxmox" {
  endpoint  = %q
  api_token = %q
  insecure  = true
}
variable "vms" {}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value.id
  node_name = "pve1"
  memory {
    dedicated = each.value.memory
  }
}
`, cluster.Endpoint(), sim.Token))
}

// newRepository returns a lab whose directory is an empty repository.
func newRepository(t testing.TB) *lab {
	t.Helper()
	l := newLab(t, unapplied, withUnmanaged(1))
	l.dir = filepath.Join(filepath.Dir(l.dir), "infra")
	must(t, os.MkdirAll(l.path(".git"), 0o700))
	return l
}

func TestTwoRootsOnOneClusterAndAThirdOnAnother(t *testing.T) {
	t.Parallel()
	l := newRepository(t)
	far, err := sim.Start(sim.Options{Guests: 1})
	must(t, err)
	t.Cleanup(far.Close)
	l.addRoot("edge", far, "  web-01 = { id = 101, memory = 512 }")
	l.addRoot("main", l.cluster, "  web-01 = { id = 101, memory = 512 }")
	l.addRoot("staging", l.cluster, "  trial-01 = { id = 102, memory = 512 }")
	for _, root := range []string{"edge", "main", "staging"} {
		l.run("-C", root, "apply", "--yes", "--wait", "0").ok()
	}
	l.run("status", "--all-roots").ok().says("edge", "main", "staging")
	l.run("check", "--all-roots").ok()

	// Inside one root, the sibling's guest is not unmanaged.
	term := startTerminal(t, l.command("-C", "main"), 100, 30).expectMatch(`trial-01 .* in \.\./staging`).
		expectMatch(`legacy-01 .* unmanaged`)
	term.choose("trial-01").send("A").expect("The root ../staging has this guest").send("q").wait()

	l.cluster.ResetCounters()
	far.ResetCounters()
	term = startTerminal(t, l.command(), 120, 30).expect("Choose a root", "All roots").send(keyEnter)
	term.expect("5 guests").expectMatch(`(?s)web-01 +edge .*running.*web-01 +main .*running.*trial-01 +staging .*legacy-01 .*legacy-01 `)
	if shared, alone := l.cluster.Requests("/version"), far.Requests("/version"); shared > 1 || alone > 1 {
		t.Errorf("the clusters were asked for their versions %d and %d times, want once each", shared, alone)
	}

	// An edit, a plan and an apply go to the selected guest's root and cluster, and to no namesake.
	term.send("/root:edge", keyEnter).expect("1 of 5").send("e").expect("Edit web-01", "root edge").send("/memory", keyEnter, "1G").
		expect("RESTART").save()
	term.send("p").expect("1 restart", "root edge").send("a").expect("Apply to edge").send("y").expect("✓ Applied")
	guest, _ := far.Guest(101)
	if guest.Config["memory"] != "1024" || len(l.cluster.Writes()) > 0 || l.guest(101).Config["memory"] != "512" {
		t.Errorf("edge's guest has %s MiB, and the other cluster got the writes %v", guest.Config["memory"], l.cluster.Writes())
	}

	// So does an action that knows nothing of roots.
	term.send("1").expect("1 of 5").act("Stop (cut the power)").expect("web-01?", "root edge").send("y").expect("Done")
	if guest, _ = far.Guest(101); guest.Running || len(l.cluster.Writes()) > 0 {
		t.Errorf("edge's guest still runs, or the other cluster got the writes %v", l.cluster.Writes())
	}

	// A cluster that is down, and a root that breaks, spoil only their own rows.
	far.SetFaults(sim.Faults{Outage: true})
	l.write("staging/main.tf", `provider "proxmox" {`)
	term.send("1").expect("1 of 5").send(keyEscape, keyCtrlR).expect("Cluster of edge", "Files of staging").
		expectMatch(`web-01 +edge .*\? (running|stopped)`).expectMatch(`web-01 +main .*● running.*in sync`)
	term.send("q").wait()
	if strings.Contains(term.transcript(), sim.TokenSecret) {
		t.Error("a token was shown")
	}
}

// BenchmarkAllRoots times the console on 20 roots of 50 guests, against a cluster that never answers.
func BenchmarkAllRoots(b *testing.B) {
	l := newRepository(b)
	for root := range 20 {
		var guests strings.Builder
		for i := range 50 {
			fmt.Fprintf(&guests, "  app-%02d = { id = %d, memory = 512 }\n", i, 1000+root*50+i)
		}
		l.addRoot(fmt.Sprintf("root-%02d", root), l.cluster, guests.String())
	}
	l.cluster.SetFaults(sim.Faults{Stall: true})
	var list time.Duration
	for b.Loop() {
		began := time.Now()
		console := startTerminal(b, l.command("--all-roots"), 160, 45).expect("1000 guests", "app-00")
		list += time.Since(began)
		console.send("q").wait()
	}
	b.ReportMetric(float64(list.Milliseconds())/float64(b.N), "ms/list")
}
