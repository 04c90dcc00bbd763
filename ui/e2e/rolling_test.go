package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

// slowBoot is long enough for a roll that did not wait to be caught at it.
var slowBoot = sim.Faults{AgentSilentFor: 300 * time.Millisecond, CloudInitFor: 1200 * time.Millisecond}

// heldCheck fails for a guest while the root has a file named hold-NAME.
const heldCheck = `test ! -e "hold-$PVEFLEET_NAME" || { echo "no answer from $PVEFLEET_IP"; exit 1; }`

func (l *lab) expectMostDown(want int, vmids ...int) {
	l.t.Helper()
	if got := l.cluster.MostDown(vmids...); got != want {
		l.t.Errorf("%d of the guests %v were down at once, want %d", got, vmids, want)
	}
}

// expectDestroys counts how often each VM was destroyed.
func (l *lab) expectDestroys(want map[int]int) {
	l.t.Helper()
	for vmid, count := range want {
		if got := l.cluster.CountTasks("qmdestroy", vmid); got != count {
			l.t.Errorf("guest %d was destroyed %d times, want %d", vmid, got, count)
		}
	}
}

func TestRollRestartsOneGuestAtATime(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	for _, usage := range [][]string{
		{"--rolling=0"}, {"--rolling", "2"}, {"--check", "true"}, {"--rolling", "--wait", "0"}, {"--rolling", "--destroy"},
	} {
		l.run(append([]string{"apply", "--yes"}, usage...)...).exits(2).says("roll")
	}
	l.run("rename", "web-02", "web-12").ok()
	l.run("set", "--tag", "role-web", "memory_mb=6G").ok()
	l.run("set", "proxy-01", "cores=2").ok()
	// The container now needs the VMs, and so does the record.
	l.replace("containers.tf", "[terraform_data.id_guard]", "[terraform_data.id_guard, proxmox_virtual_environment_vm.workload]")
	l.write("record.tf", `resource "terraform_data" "record" { input = [for vm in proxmox_virtual_environment_vm.workload : vm.name] }
resource "terraform_data" "alone" {}`)
	l.cluster.SetFaults(slowBoot)

	const check = `echo "$PVEFLEET_NAME $PVEFLEET_IP" >> checked`
	rolled := l.run("apply", "--yes", "--allow-downtime", "--rolling", "--json", "--check", check).ok()
	rolled.says("recording moves", "batch 2 of", "web-12: restarted → 10.0.0.12 → cloud-init done → check passed")
	if report := l.expectResult(rolled, "applied"); !report.hasFinding("group-down") || report.hasFinding("roll-never-happened") {
		t.Errorf("findings: %+v", report.Findings)
	}
	if checked := l.read("checked"); !strings.HasPrefix(checked, "web-01 10.0.0.11\nweb-12 10.0.0.12\n") {
		t.Errorf("checked %q", checked)
	}
	l.expectMostDown(1, 101, 102, 121, 205)
	l.terraform("plan", "-detailed-exitcode").ok()
	l.run("history").ok().says("rolled, 1 at a time")
}

func TestRollRecreatesTwoAtATimeAfterBackups(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	// One trigger replaces every VM, and fires only in the plan that replaces it.
	l.write("trigger.tf", `resource "terraform_data" "release" { triggers_replace = 1 }`)
	l.terraform("apply", "-auto-approve", "-target", "terraform_data.release").ok()
	l.replace("trigger.tf", "= 1", "= 2")
	l.replace("vms.tf", "lifecycle {", "lifecycle {\n    replace_triggered_by = [terraform_data.release]")
	l.replace("terraform.tfvars", "noble-cloudimg", "plucky-cloudimg")
	l.cluster.SetFaults(slowBoot)

	l.run("apply", "--yes", "--allow-loss", "all", "--rolling=2", "--backup").ok().
		says("Order: db-01 + web-01, then web-02").
		says("web-02: backed up → destroyed → cloned → started → 10.0.0.12 → cloud-init done")
	l.expectMostDown(2, 101, 102, 121)
	l.expectMostDown(1, 101, 102)
	l.expectDestroys(map[int]int{101: 1, 102: 1, 121: 1, 9000: 1})
}

func TestRollOfASnippetCascadeStopsAtAGuestThatStaysDownAndGoesOn(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.replace("vms.tf", "var.use_cloud_config ? local.snippet_id : null", `proxmox_virtual_environment_file.vendor_data["pve1"].id`)
	l.replace("vms.tf", "initialization[0].vendor_data_file_id,", "")
	l.replace("cloud_config.tf", `["qemu-guest-agent"]`, `["qemu-guest-agent", "nginx"]`)
	l.cluster.SetFaults(sim.Faults{CloudInitErrors: map[int]string{101: "nginx is not installable"}})
	roll := []string{"apply", "--yes", "--allow-loss", "all", "--rolling", "--replace", "db-01"}

	l.run(roll...).exits(1).says("web-01 did not come back: cloud-init failed: nginx is not installable", "Not touched: web-02")
	// The snippet's id is as before, so Terraform no longer sees a reason to replace web-02.
	l.run("plan").ok().says("Not seen to come back: web-01. Still to be replaced: web-02")

	l.cluster.SetFaults(sim.Faults{Agents: map[int]sim.Agent{101: sim.AgentSilent}})
	l.run(append(slices.Clone(roll), "--wait", "1s")...).exits(1).says("web-01 did not come back", "Not touched: web-02")
	l.expectDestroys(map[int]int{121: 1, 101: 1, 102: 0})

	l.cluster.SetFaults(sim.Faults{})
	l.run(roll...).ok().says("skips what is already done")
	l.expectDestroys(map[int]int{121: 1, 101: 1, 102: 1})
	l.expectMostDown(1, 101, 102, 121)
}

func TestRollFromTheConsoleIsPausedAndOutlivesIt(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("set", "--tag", "role-web", "memory_mb=6G").ok()
	l.write("hold-web-01", "")
	l.cluster.SetFaults(slowBoot)
	term := startTerminal(t, l.command(), 80, 24).expect("edited: restart").send("p").expect("a apply", "all 2 running guests").send("a")
	term.expect("[x] Roll out", "1 guest at a time").send("\x0f").expect("Guests at a time").send("j", keyEnter)
	term.expect("$PVEFLEET_IP").send(heldCheck, keyEnter).expect("and the check").send("y")
	term.expect("batch 1 of 2", "waiting for its turn").expectMatch(`(?s)waiting for the.*check`).
		send("P").expect("pauses before its next batch")
	must(t, term.process.Process.Kill())
	term.wait()

	must(t, os.Remove(l.path("hold-web-01")))
	l.run("attach", "--pause").ok().says("paused before batch 2 of 2")
	if memory := l.guest(102).Config["memory"]; memory != "4096" {
		t.Errorf("web-02 has the memory %s during the pause", memory)
	}
	l.run("attach", "--continue").ok().says("web-02: restarted → 10.0.0.12 → cloud-init done → check passed")
	l.expectMostDown(1, 101, 102)
}

func TestRollStopsAtAChangeSinceTheReviewAndAtACancel(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.write("hold-web-01", "")
	roll := []string{"apply", "--yes", "--allow-loss=all", "--rolling", "--check", heldCheck, "--replace=web-01", "--replace=web-02"}
	term := startTerminal(t, l.command(roll...), 160, 60).expect("waiting for the check")
	must(t, l.cluster.Configure(102, map[string]string{"scsi1": "ceph:10"}))
	must(t, os.Remove(l.path("hold-web-01")))
	if status := term.wait(); status != 1 {
		t.Errorf("exit status %d", status)
	}
	l.run("attach").exits(1).says("web-02", "since the review", "Not touched: web-02")
	l.expectDestroys(map[int]int{101: 1, 102: 0})

	l.write("hold-web-02", "")
	term = startTerminal(t, l.command(roll...), 160, 60).expect("10.0.0.12 → cloud-init done → waiting for the check")
	l.run("attach", "--cancel").exits(1).says("the roll was cancelled").
		says("web-02: destroyed → cloned → started → not seen to come back")
	term.wait()
	l.expectDestroys(map[int]int{101: 1, 102: 1})
}

func TestAnEditDuringTheLastBatchDoesNotFailARoll(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("apply", "--yes", "--allow-loss=all", "--rolling", "--replace=web-01", "--check", `echo "# note" >> vms.tf`).ok().
		says("Every reviewed change is applied, but the last plan was skipped")
}

func TestRollStartsANewTierBeforeTheOldOneGoes(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("add", "web-03", "--like", "web-01", "vmid=103", "ip=10.0.0.13/24").ok()
	l.run("add", "web-04", "--like", "web-02", "vmid=104", "ip=10.0.0.14/24").ok()
	l.run("remove", "web-01", "web-02").ok()
	l.write("hold-web-04", "")
	roll := []string{"apply", "--yes", "--allow-loss=all", "--rolling", "--check", heldCheck}
	l.run(append(slices.Clone(roll), "--wait", "2s")...).exits(1).
		says("To start its other guests first", "Destroyed or stopped last, unless another change needs that first: web-01, web-02").
		says("web-04 did not come back", "Not touched: web-01, web-02")
	l.expectMostDown(0, 101, 102)

	must(t, os.Remove(l.path("hold-web-04")))
	l.cluster.SetFaults(sim.Faults{TaskTime: 200 * time.Millisecond})
	l.run(roll...).ok()
	l.expectDestroys(map[int]int{101: 1, 102: 1})
	log := l.run("history", "last").ok().stdout
	if steps := regexp.MustCompile(`Destroying|Destruction`).FindAllString(log, -1); len(steps) != 4 || steps[1] != "Destruction" {
		t.Errorf("the old guests did not go one at a time:\n%s", log)
	}
}

func TestGuestsWithAnOldImageAreFoundAndRolled(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.replace("terraform.tfvars", "noble-cloudimg", "plucky-cloudimg")
	l.run("apply", "--yes", "--allow-loss=all").ok()
	l.expectDestroys(map[int]int{9000: 1, 101: 0, 102: 0, 121: 0})
	l.cluster.SetFaults(slowBoot)

	term := startTerminal(t, l.command(), 80, 24).expect("old image").send("/", "is:old-image web", keyEnter).expect("2 of ")
	term.send("*", "R").expect("a apply", "all 2 running guests").send("a").expect("[x] Roll out").send("2", keyEnter)
	term.expect("batch 2 of 2").expect("✓ Applied")
	l.expectMostDown(1, 101, 102)
	l.expectDestroys(map[int]int{101: 1, 102: 1, 121: 0})
	if strings.Contains(term.transcript(), "drifted") {
		t.Error("the console called the roll's own changes drift")
	}
	term.send(keyEnter, "1").expect("0 of ").send("/", keyClear, "is:old-image", keyEnter).expect("1 of ", "db-01")
}

func TestRollStopsAtASurprise(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("set", "--tag", "role-web", "memory_mb=6G").ok()
	l.misleadTheReview()
	rolled := l.run("apply", "--yes", "--allow-downtime", "--rolling", "--json").exits(1).says("Not touched: web-01, web-02")
	expectSurprises(rolled, surpriseRow{"db-01", 121, "update", "restart"})
	l.expectMostDown(0, 101, 102)
}
