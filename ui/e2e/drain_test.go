package e2e

import (
	"slices"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestDrainAndReturnMigrateEveryVMWithoutDowntime(t *testing.T) {
	t.Parallel()
	k := markDisks(newLab(t), 101, 121)
	before := k.read("terraform.tfvars")
	freeOnFirst := func() int {
		return decode[struct {
			Nodes []struct {
				FreeMemoryMB int `json:"free_memory_mb"`
			}
		}](k.run("fit", "--memory", "8G", "--json").ok()).Nodes[0].FreeMemoryMB
	}
	free := freeOnFirst()
	k.run("drain", "pve9").exits(2).says("pve1, pve2, pve3")
	k.run("fit", "--memory", "4T").exits(1).says("there is no room")
	k.cluster.Edit(121, func(guest *sim.Guest) { guest.Config["hostpci0"] = "0000:01:00" })
	k.run("drain", "pve1", "--dry-run").ok().says("MIGRATE", "db-01 stays on pve1: it has passthrough", "it is a template")
	k.cluster.Edit(121, func(guest *sim.Guest) { delete(guest.Config, "hostpci0") })
	k.run("drain", "pve1", "--to", "pve2", "--dry-run").ok().says("all 2 running guests tagged role-web would be on pve2")
	if k.read("terraform.tfvars") != before {
		t.Fatal("the files were changed")
	}

	k.run("drain", "pve1").ok()
	if gained := freeOnFirst() - free; gained != 12<<10 {
		t.Errorf("the pending moves free %d MiB", gained)
	}
	k.cluster.ResetCounters()
	k.run("apply", "--yes").ok().says("web-01", "migrated to pve3")
	if web, db := k.guest(101).Node, k.guest(121).Node; web != "pve3" || db == "pve1" {
		t.Fatalf("web-01 is on %s, and db-01 on %s", web, db)
	}

	k.run("set", "web-01", "tags+=checked").ok()
	k.run("drain", "pve1", "--return").ok()
	k.apply()
	web := k.guest(101)
	if web.Node != "pve1" || k.guest(121).Node != "pve1" || !strings.Contains(web.Config["tags"], "checked") {
		t.Errorf("web-01 is on %s with %v, and db-01 on %s", web.Node, web.Config, k.guest(121).Node)
	}
	calls := k.cluster.PowerCalls()
	if len(calls) != 4 || slices.ContainsFunc(calls, func(call sim.PowerCall) bool { return call.Action != "migrate" }) {
		t.Errorf("the cluster was asked for %v", calls)
	}
	k.wantConverged()
}
