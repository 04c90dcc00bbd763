package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/review"
	"pvefleet/proxmox/sim"
)

func TestReviewNeedsOnlyThePlan(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	recording := func(scenario string) string {
		path, err := filepath.Abs(filepath.Join("../../testdata/recordings", scenario, "plan.json"))
		must(t, err)
		return path
	}
	restart := recording("vm-cores-no-agent")
	l.run("review", restart, "--fail-on", "stop").ok().says("RESTART", "web-02", "power is cut", "Not checked")
	l.run("review", restart, "--markdown", "--fail-on", "restart").exits(3).says("- **RESTART** `web-02`", "met by web-02")
	l.run("review", restart, "--fail-on", "update").exits(2).says("use restart")
	l.run("review", restart, "--markdown", "--json").exits(2)
	l.run("review", recording("vm-disk-shrink")).exits(3).says("a disk cannot shrink")
	l.run("review", recording("vm-disk-shrink"), "--force").ok()
	l.run("review", recording("precondition-duplicate-id")).exits(1).says("same vm_id")
	l.run("review", "missing.json").exits(1).says("missing.json", "no such file")

	piped := l.command("review", "-", "--json")
	piped.Stdin = strings.NewReader(`{"format_version": "1.2", "errored": false}`)
	l.finish(piped).ok().says(`"changes": []`, `"cluster_checked": false`)
	if requests := l.cluster.Requests(""); requests > 0 {
		t.Errorf("review made %d requests", requests)
	}
}

func TestPlanIsCheckedAgainstTheCluster(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.Edit(121, func(guest *sim.Guest) { guest.Config["scsi1"] = "ceph:vm-121-disk-1,size=100G" })
	l.cluster.Edit(205, func(guest *sim.Guest) { guest.Node = "pve2" })
	l.cluster.SetFaults(sim.Faults{HiddenGuests: []int{102}})
	l.replace("terraform.tfvars", "disk_size  = 50", "disk_size  = 80")
	l.replace("terraform.tfvars", "cores      = 2", "cores      = 999")

	reviewed := decode[review.Review](l.run("plan", "--json").exits(3))
	wantCodes := map[string]string{
		"db-01": "undeclared-disk", "proxy-01": "container-migrated", "web-02": "guest-hidden", "web-01": "too-many-cores",
	}
	for name, code := range wantCodes {
		if !slices.ContainsFunc(reviewed.Changes, func(change review.Change) bool {
			return change.Name == name && slices.ContainsFunc(change.Findings, func(f model.Finding) bool { return f.Code == code })
		}) {
			t.Errorf("%s lacks %s in %+v", name, code, reviewed.Changes)
		}
	}
	lost := reviewed.Losses()
	if !reviewed.ClusterChecked || len(lost) != 1 || !slices.Equal(lost[0].Loses, []string{"scsi1 (100G on ceph)"}) ||
		!strings.Contains(lost[0].Causes[0], "workloads.db-01.disk_size, terraform.tfvars:") {
		t.Errorf("cluster checked %v, losses %+v", reviewed.ClusterChecked, lost)
	}
}

// remedy takes a remedy on one guest, saves its diff, and waits for the plan that follows.
func (term *terminal) remedy(guest, key, inDiff, nextPlan string) {
	term.send("/", guest, keyEnter).expect(" " + key + "  ")
	term.send(key).expect("Save?", inDiff).send("y").expect("Plan  " + nextPlan)
}

func TestRemediesKeepEveryGuestUp(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.replace("terraform.tfvars", `"web-02" =`, `"web-09" =`)
	l.replace("terraform.tfvars", `node_name  = "pve3"`, `node_name  = "pve2"`)
	l.replace("terraform.tfvars", "memory     = 8192", "memory     = 16384")
	l.cluster.Edit(101, func(guest *sim.Guest) { guest.Config["cores"] = "8" })

	term := startTerminal(t, l.command(), 80, 24).expect("web-09").send("p").expect("1 destroy · 1 recreate · 2 restart")
	term.remedy("destroy web-02", "m", `to   = proxmox_virtual_environment_vm.workload["web-09"]`, "1 recreate · 2 restart · 1 update")
	term.remedy("proxy-01", "f", "node_name", "2 restart · 1 update")
	term.remedy("web-01", "w", "cores      = 8", "1 restart · 1 update")
	term.remedy("db-01", "u", "memory     = 8192", "1 update")
	term.send("t").expect("will perform").send(keyEscape).expect("Plan  1 update")
	term.send("a").expect("Apply this plan?").send("y").expect("✓ Applied").send("q").wait()

	if calls := l.cluster.PowerCalls(); len(calls) > 0 || l.guest(102).Name() != "web-09" || l.guest(205).Node != "pve3" {
		t.Errorf("power calls %v, guests %+v", calls, l.cluster.Guests())
	}
	l.run("plan").ok().says("no changes")
}

func TestAGuestCanBeLeftOutBesideAPendingMove(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.replace("terraform.tfvars", `"web-02" =`, `"web-09" =`)
	l.write("moved.tf", `moved {
  from = proxmox_virtual_environment_vm.workload["web-02"]
  to = proxmox_virtual_environment_vm.workload["web-09"]
}
`)
	l.replace("terraform.tfvars", "memory     = 8192", "memory     = 16384")

	term := startTerminal(t, l.command(), 80, 24).expect("web-09").send("p").expect("1 restart · 1 update", "leave it out")
	term.send("x").expect("Plan  1 update", "Leaves out 1 guest", "▌  ~ UPDATE")
	term.send("a").expect("Apply this plan?").send("y").expect("✓ Applied")
	if calls := l.cluster.PowerCalls(); len(calls) > 0 || l.guest(102).Name() != "web-09" {
		t.Errorf("power calls %v, guests %+v", calls, l.cluster.Guests())
	}

	term.send("4").expect("was sent to apply").send("p").expect("Plan  1 restart", "db-01")
	l.replace("terraform.tfvars", "memory     = 16384", "memory     = 12288")
	term.expect("The files have changed").send("q").wait()
}

func TestReplacingAGuestListsWhatItIsTiedTo(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.AddBackupJobs(sim.BackupJob{ID: "nightly", VMIDs: []int{121, 205}})
	l.cluster.AddReplicationJobs(sim.ReplicationJob{VMID: 121, Target: "pve2"})
	l.cluster.Edit(121, func(guest *sim.Guest) {
		guest.HAState, guest.Snapshots = "started", []sim.Snapshot{{Name: "pre-upgrade"}}
	})
	l.cluster.Edit(205, func(guest *sim.Guest) { guest.HAState = "started" })

	planned := l.run("plan", "--replace", "db-01", "--replace", "proxy-01").exits(3).says(
		"snapshot pre-upgrade, its place in backup job nightly, replication job 121-0, its place in HA",
		"is not added back to its backup jobs or replication or HA", "blocker: it is under HA", "ha-manager remove ct:205")
	if strings.Contains(planned.output(), "is in use by") || strings.Contains(planned.output(), "Not checked") {
		t.Error(planned.output())
	}
}
