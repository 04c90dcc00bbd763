package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

type actionReport struct {
	Result, Action, ID string
	Guests             []struct{ Name, State, IP string }
	Drift              []struct{ What, Recorded, Live string }
	Edited             []string
}

func (l *lab) expectRunning(want bool, vmids ...int) {
	l.t.Helper()
	for _, vmid := range vmids {
		if l.guest(vmid).Running != want {
			l.t.Errorf("guest %d: running is not %v", vmid, want)
		}
	}
}

func (l *lab) expectNoWrite() {
	l.t.Helper()
	if writes := l.cluster.Writes(); len(writes) > 0 {
		l.t.Errorf("sent %q", writes)
	}
}

func TestPowerOfManagedGuests(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("shutdown", "web-01", "proxy-01", "--yes").ok().says("web-01: shut down", "the next apply starts it again", "started = false")
	l.expectRunning(false, 101, 205)
	started := decode[actionReport](l.run("start", "web-01", "proxy-01", "web-02", "--yes", "--json").ok())
	if g := started.Guests; started.Result != "done" || g[0].IP == "" || g[1].IP == "" || g[2].State != "skipped" {
		t.Errorf("got %+v", started)
	}
	l.expectRunning(true, 101, 205)

	must(t, l.cluster.Configure(101, map[string]string{"cores": "6"}))
	l.run("reboot", "web-01", "proxy-01", "--yes").ok().says("the reboot applies its pending changes: cores 2 → 6", "rebooted → 10.")
	if pending := l.guest(101).Pending(); len(pending) > 0 {
		t.Errorf("still pending: %v", pending)
	}
	must(t, l.cluster.Configure(101, map[string]string{"cores": "2"}))

	if stopped := decode[actionReport](l.run("stop", "web-01", "proxy-01", "--yes", "--edit", "--json").ok()); len(stopped.Edited) == 0 {
		t.Errorf("got %+v", stopped)
	}
	l.run("apply", "--yes").ok()
	l.expectRunning(false, 101, 205)

	l.run("history").ok().says("done shut down web-01, proxy-01", "done stop web-01, proxy-01")
	l.run("history", started.ID).ok().says("Start web-01, proxy-01", ":qmstart:101:", "TASK OK")
}

func TestAPowerEditThatCannotWorkIsNotOffered(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	files, err := filepath.Glob(filepath.Join(l.dir, "*.tf"))
	must(t, err)
	for _, file := range files {
		source, err := os.ReadFile(file)
		must(t, err)
		must(t, os.WriteFile(file, regexp.MustCompile(`(?m)^ *started += each\..*\n`).ReplaceAll(source, nil), 0o600))
	}
	l.run("stop", "web-01", "--yes", "--edit").exits(3).says("ignore_changes", "without --edit")
	l.expectRunning(true, 101)
	term := startTerminal(t, l.command(), 80, 24).expect("web-01", "in sync").choose("web-01")
	term.act("Shut down").expect("pvefleet cannot edit the files").send("y").expect("Done", "unless you edit the files by hand")
	must(t, l.cluster.Configure(101, map[string]string{"cpu": "kvm64"}))
	l.run("status").ok().says("drifted: power, CPU type")
}

func TestPowerAndSnapshotsAreRefused(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	l.cluster.Edit(500, func(g *sim.Guest) { g.Running, g.Snapshots = true, []sim.Snapshot{{Name: "old"}} })
	l.cluster.Edit(501, func(g *sim.Guest) { g.Running = false })
	for line, privilege := range map[string]string{
		"start 501": "VM.PowerMgmt", "shutdown 500": "VM.PowerMgmt", "reboot 500": "VM.PowerMgmt", "stop 500": "VM.PowerMgmt",
		"snapshot create 500 new": "VM.Snapshot", "snapshot delete 500 old": "VM.Snapshot",
		"snapshot rollback 500 old --allow-loss 500": "VM.Snapshot",
	} {
		args := strings.Fields(line)
		l.cluster.SetFaults(sim.Faults{})
		l.withoutRoot(args...).exits(3).says("pass --yes")
		l.withoutRoot(append(args, "--yes", "--read-only")...).exits(3).says("--read-only")
		l.cluster.SetFaults(sim.Faults{MissingPrivileges: []string{privilege, "VM.Snapshot.Rollback"}})
		l.withoutRoot(append(args, "--yes", "--json")...).exits(3).says("lacks "+privilege+" on /vms/50", `"result": "refused"`)
	}
	l.cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"VM.Audit"}})
	l.withoutRoot("snapshot", "list", "500").exits(1).says("credentials may see")

	l.cluster.SetFaults(sim.Faults{})
	l.withoutRoot("snapshot", "list", "500", "--read-only").ok().says("old")
	l.withoutRoot("snapshot", "rollback", "500", "old", "--yes").exits(3).says("--allow-loss legacy-01")
	l.withoutRoot("snapshot", "create", "500", "2nd try", "--yes").exits(2).says("a letter first")
	l.withoutRoot("reboot", "501", "--yes").exits(3).says("it is not running")
	l.withoutRoot("stop", "500", "--yes", "--offline").exits(3)
	l.cluster.Edit(500, func(g *sim.Guest) { g.Config["lock"] = "backup" })
	l.withoutRoot("stop", "500", "502", "--yes").exits(3).says("locked (backup)")
	l.expectNoWrite()
}

func TestStopAbortsAShutdownThatHangsAndOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.SetFaults(sim.Faults{IgnoreShutdown: []int{101}})
	term := startTerminal(t, l.command("shutdown", "web-01"), 100, 24).expect("Shut down web-01? [y/N]").send("y\r").expect("shutting down")
	l.eventually("the shutdown runs", func() bool { return l.cluster.CountTasks("qmshutdown", 101) == 1 })
	term.hangUp()
	term.wait()
	l.run("reboot", "web-01", "--yes").exits(3).says("another action on it is running: shutdown")
	l.run("set", "web-01", "tags+=canary").ok()
	l.run("apply", "--yes").exits(3).says("an action on guest 101 is running")
	l.run("attach").exits(1).says("has run no apply")

	startTerminal(t, l.command("stop", "web-01"), 100, 24).expect("Stop web-01?").send("y\r").
		expect("Edit the files to match?").send("y\r").expect("started = false", "Saved")
	l.expectRunning(false, 101)
	l.eventually("the shutdown has failed", func() bool { return strings.Contains(l.run("history").stdout, "failed") })
}

func TestPowerBesideAnApplyIsNoSurprise(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.Edit(102, func(g *sim.Guest) { g.HAState = "started" })
	l.declareWeb03("")
	l.cluster.SetFaults(sim.Faults{HoldClones: true})
	apply := startTerminal(t, l.command("apply", "--yes"), 100, 24)
	l.eventually("the clone runs", func() bool { return l.cluster.Cloning() == 1 })
	l.run("stop", "web-03", "--yes").exits(3)
	l.run("stop", "db-01", "web-02", "--yes").ok().says("HA stops it")
	l.cluster.ChangeFaults(func(f *sim.Faults) { f.LoseReplies = "/status/reboot" })
	l.run("reboot", "web-01", "proxy-01", "--yes").ok()
	l.releaseClones()
	if status := apply.wait(); status != 0 {
		t.Errorf("exit status %d:\n%s", status, apply.screen())
	}
	last := l.run("attach", "--json").ok()
	l.expectResult(last, "applied")
	expectSurprises(last)
}

func TestSnapshotsOfAVMAndAContainer(t *testing.T) {
	t.Parallel()
	for name, guest := range map[string]struct {
		vmid int
		disk string
	}{"db-01": {121, "scsi0"}, "proxy-01": {205, "rootfs"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			l.cluster.WriteDisk(guest.vmid, guest.disk, "before")
			l.run("snapshot", "create", name, "first", "--description", "a good state", "--yes").ok().says("snapshot taken")
			l.cluster.WriteDisk(guest.vmid, guest.disk, "after")
			l.run("set", name, "memory_mb=3G").ok()
			l.run("apply", "--yes", "--allow-downtime").ok()
			l.run("snapshot", "create", name, "--memory", "--yes").ok()
			l.run("snapshot", "list", name).ok().says("a good state", "snap-20", "first current")

			back := decode[actionReport](l.run("snapshot", "rollback", name, "first", "--yes", "--allow-loss", name, "--json").ok().
				says("the rollback causes drift: memory 3G →"))
			if got := l.cluster.ReadDisk(guest.vmid, guest.disk); got != "before" || back.Guests[0].IP == "" || len(back.Drift) == 0 {
				t.Errorf("the disk holds %q after %+v", got, back)
			}
			l.run("plan").ok().says(name, "memory")

			l.run("snapshot", "delete", name, "first", "--yes").ok().says("snapshot deleted")
			l.run("snapshot", "delete", name, "first", "--yes").exits(1).says(`no snapshot called "first"`)
			if left := l.guest(guest.vmid).Snapshots; len(left) != 1 || left[0].WithMemory != (name == "db-01") {
				t.Errorf("left %+v", left)
			}
		})
	}
}

func TestTheReviewKnowsThatSnapshotsBlockAMove(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("snapshot", "create", "db-01", "first", "--yes").ok()
	l.run("set", "db-01", "disk_datastore=local-lvm").ok()
	l.run("apply", "--yes", "--allow-downtime").exits(3).says("it has snapshots (first)", "pvefleet snapshot delete db-01 first")
}

func TestPowerAndSnapshotsInTheConsole(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	term := startTerminal(t, l.command(), 80, 24).expect("web-01", "in sync").choose("web-01")
	term.act("Take a snapshot").expect("Include RAM").send("first", keyEnter).expect(`Take snapshot "first" of web-01?`).send("y")
	term.expect("snapshot taken", "Done").send(keyEscape).expect("in sync")
	term.act("Roll back to").expect("first", "current").send(keyEnter).expect("Type web-01 to roll it back").send("web-01", keyEnter)
	term.expect("rolled back → started → 10.", "Done").send(keyEscape).expect("Snapshots of web-01").send(keyEscape).expect("in sync")
	term.act("Shut down").expect("Shut down web-01?", "the next apply starts it again").send("y").expect("Done", "Press e")
	term.send("e").expect("Save?", "started = false").send("y").expect("Saved")
	term.send("5").expect("shut down web-01", `roll web-01 back to snapshot "first"`).send(keyEnter).expect("✓ web-01  shut down")
	l.expectRunning(false, 101)
}
