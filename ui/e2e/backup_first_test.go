package e2e

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

type backupsReport struct {
	Result  string
	Backups []struct {
		Name, VolID string
		VMID        int
		Created     time.Time
		Size        int64
		Protected   bool
	}
}

// expectBackups checks that the JSON names one backup for each of these guests, and that the cluster has it.
func (l *lab) expectBackups(r result, storage string, vmids ...int) {
	l.t.Helper()
	var got []int
	for _, made := range decode[backupsReport](r).Backups {
		isStored := slices.ContainsFunc(l.cluster.Backups(), func(b sim.Backup) bool { return b.VolID == made.VolID })
		if !isStored || !strings.HasPrefix(made.VolID, storage+":") || made.Name == "" || made.Created.IsZero() || !made.Protected {
			l.t.Errorf("%s: the backup is %+v", r.line, made)
		}
		got = append(got, made.VMID)
	}
	if slices.Sort(got); !slices.Equal(got, vmids) {
		l.t.Errorf("%s: backed up %v, want %v\n%s", r.line, got, vmids, r.output())
	}
}

// expectUntouched checks that the guests still have the data that holdBackups wrote, and are free to be used.
func (l *lab) expectUntouched() {
	l.t.Helper()
	for _, vmid := range []int{101, 102} {
		if guest := l.guest(vmid); l.cluster.ReadDisk(vmid, "scsi0") != "precious" || !guest.Running {
			l.t.Errorf("guest %d has lost its data, or is off", vmid)
		}
	}
}

// holdBackups marks the disks of both web servers, and keeps backups running until the faults are replaced.
func (l *lab) holdBackups() {
	l.cluster.WriteDisk(101, "scsi0", "precious")
	l.cluster.WriteDisk(102, "scsi0", "precious")
	l.cluster.SetFaults(sim.Faults{HoldBackups: true})
}

// startBackupFirst returns once web-01 on pve1 and web-02 on pve2 are being backed up at the same time.
func (l *lab) startBackupFirst() *terminal {
	l.t.Helper()
	l.holdBackups()
	command := l.command("apply", "--yes", "--replace", "web-01", "--replace", "web-02", "--allow-loss", "all", "--backup", "--wait", "0")
	return startTerminal(l.t, command, 140, 100).expectMatch(`web-01: backing up to nfs, \d+%`).expectMatch(`web-02: backing up to nfs, \d+%`)
}

// supervisorOf returns the detached process, which is the one child of the command that started it.
func supervisorOf(t testing.TB, term *terminal) int {
	t.Helper()
	processes, err := exec.Command("ps", "-Aww", "-o", "pid=", "-o", "ppid=", "-o", "args=").Output()
	must(t, err)
	for line := range strings.Lines(string(processes)) {
		var pid, parent int
		if _, err := fmt.Sscan(line, &pid, &parent); err == nil && parent == term.process.Process.Pid && strings.Contains(line, "-supervise") {
			return pid
		}
	}
	t.Fatal("the command has no supervisor")
	return 0
}

func TestApplyBacksUpFirstAndPrunesNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.SetRetention("nfs", sim.Retention{Keep: map[string]int{"keep-last": 1}})
	nightly := l.cluster.AddBackup(102, "nfs", time.Now().Add(-time.Hour))
	l.cluster.Edit(102, func(guest *sim.Guest) { guest.Config["unused0"] = "ceph:vm-102-disk-7" })
	l.run("apply", "--backup", "nfs").exits(2).says("write --backup=nfs")
	l.run("remove", "web-02", "proxy-01").ok()

	l.cluster.SetFaults(sim.Faults{LoseReplies: "/vzdump"})
	applied := l.run("apply", "--yes", "--allow-loss", "all", "--backup", "--json").ok()
	applied.says("Back up first: 2 guests to nfs, at most 28G", "Not in the backup: web-02's unused0", "web-02: backed up → destroyed")
	l.expectBackups(applied, "nfs", 102, 205)
	expectSurprises(applied)
	l.expectBackups(l.run("attach", "--json").ok(), "nfs", 102, 205)
	if _, exists := l.cluster.Guest(102); exists || len(l.cluster.Backups()) != 3 || l.cluster.Backups()[0].VolID != nightly {
		t.Errorf("web-02 exists: %v, and the backups are %+v", exists, l.cluster.Backups())
	}
}

func TestNothingIsDestroyedWithoutItsBackup(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	state := l.read("terraform.tfstate")
	unlocked := func() bool { return l.guest(101).Config["lock"]+l.guest(102).Config["lock"] == "" }
	for _, mishap := range []struct {
		happen func(*terminal)
		said   string
		status int
	}{
		{func(*terminal) { l.cluster.SetFaults(sim.Faults{FailBackup: []int{102}}) }, "The backup of web-02 to nfs failed", 1},
		{func(term *terminal) { term.send(keyCtrlC) }, "cancelled before Terraform started", 1},
		{func(term *terminal) { must(t, syscall.Kill(supervisorOf(t, term), syscall.SIGKILL)) }, "web-02 may still be running", 1},
		{func(*terminal) { l.write("later.tf", ""); l.cluster.SetFaults(sim.Faults{}) }, "later.tf changed since the plan was made", 3},
	} {
		term := l.startBackupFirst()
		mishap.happen(term)
		if status := term.expect(mishap.said).wait(); status != mishap.status {
			t.Errorf("%s: exit status %d", mishap.said, status)
		}
		l.run("attach").exits(mishap.status).says(mishap.said)
		l.cluster.SetFaults(sim.Faults{})
		l.eventually("the guests are unlocked", unlocked)
		if l.expectUntouched(); l.read("terraform.tfstate") != state {
			t.Errorf("%s: the state has changed", mishap.said)
		}
	}
	l.cluster.ResetCounters()
	l.cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"VM.Backup"}})
	l.run("apply", "--yes", "--replace", "web-01", "--allow-loss", "all", "--backup").exits(3).says("lack VM.Backup on /vms/101")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("a refused apply sent %v", writes)
	}
}

func TestBackupFirstOutlivesTheConsoleAndTheConnection(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.AddPBS()
	l.holdBackups()
	l.run("remove", "web-02").ok()
	term := startTerminal(t, l.command(), 80, 24).expect("web-01").send("p").expect("DESTROY").send("a")
	term.expect("[x] Back up first", "web-02 to pbs, at most 20G").send("web-02\r").expectMatch(`backing up to pbs, \d+%`)
	must(t, term.process.Process.Kill())
	later := startTerminal(t, l.command(), 80, 24).expect("Backing up", "safe to quit")
	l.cluster.SetFaults(sim.Faults{HoldBackups: true, Outage: true})
	later.expect("waiting for the cluster to respond again")
	l.expectUntouched()
	l.cluster.SetFaults(sim.Faults{})
	later.expect("✓ Applied", "backed up → destroyed", "pbs:backup/vm/102/")
	l.expectBackups(l.run("attach", "--json").ok(), "pbs", 102)
	l.expectWholeState()
}

func TestPromptOffersTheBackupAndAScriptGetsNone(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("remove", "web-02").ok()
	term := startTerminal(t, l.command("apply"), 140, 60).expect("[x] Back up first: web-02 to nfs", "is not included", "Type its name")
	if status := term.send("b\r").expect("[ ] Back up first", "for good. Type its name").send("web-02\r").wait(); status != 0 {
		t.Errorf("the apply ended with %d:\n%s", status, term.screen())
	}
	l.run("remove", "proxy-01").ok()
	l.expectBackups(l.run("apply", "--yes", "--allow-loss", "proxy-01", "--json").ok(), "")
	if backups := l.cluster.Backups(); len(backups) > 0 {
		t.Errorf("nobody asked for %+v", backups)
	}
}

func TestBackupByHand(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("backup", "db-01").exits(3).says("db-01 to nfs, at most 50G", "pass --yes")
	l.run("backup", "db-01", "--yes", "--read-only").exits(3)
	l.run("backup", "db-01", "--yes", "--offline").exits(3)
	l.run("backup", "db-01", "--yes", "--storage", "ceph").exits(3).says("ceph is not a backup storage", "local, nfs")
	l.run("backup", "db-01", "nobody", "--yes").exits(1).says(`no guest is called "nobody"`)
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("a refused backup sent %v", writes)
	}
	l.expectBackups(l.run("backup", "db-01", "500", "db-01", "--storage", "local", "--yes", "--json").ok(), "local", 121, 500)
	l.run("history").ok().says("backed up back up 2 guests to local")

	l.cluster.SetRetention("local", sim.Retention{MaxProtected: 1})
	l.run("backup", "db-01", "--storage", "local", "--yes").exits(3).says("it has 1 protected backup on local")

	l.cluster.SetFaults(sim.Faults{FailBackup: []int{101}})
	l.expectBackups(l.run("backup", "web-01", "db-01", "--yes", "--json").exits(1).says("The backup of web-01 to nfs failed"), "nfs", 121)

	term := startTerminal(t, l.command(), 80, 24).expect("proxy-01", "running").choose("proxy-01")
	term.send("b").expect("proxy-01 to nfs, at most 8G").send("y").expect("✓ Backed up", "nfs:backup/vzdump-lxc-205")

	// It needs neither a root nor Terraform.
	l.dir = t.TempDir()
	l.env = append(l.env, "PROXMOX_VE_API_TOKEN="+sim.Token, "PROXMOX_VE_INSECURE=true", "PVEFLEET_TERRAFORM="+l.path("none"))
	l.expectBackups(l.run("backup", "legacy-02", "--endpoint", l.cluster.Endpoint(), "--yes", "--json").ok(), "nfs", 501)
}
