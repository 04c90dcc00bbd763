package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

// moment is when the supervisor is killed: as it starts a Terraform command, or when the cluster has carried out
// a request and not yet answered. requests is a pattern for the "METHOD /path" lines so far.
type moment struct{ terraform, requests string }

// moments has one for each step of an apply, by its kind, and of a restore, by its title.
var moments = map[string]moment{
	"backup": {requests: `POST .*/vzdump`},
	"check":  {requests: `(?s)/vzdump.*GET /version`},
	"apply":  {requests: `DELETE .*/(qemu|lxc)/`},

	"Back up":   {requests: `POST .*/vzdump`},
	"Apply":     {terraform: "apply"},
	"Shut down": {requests: `/status/shutdown`},
	"Restore":   {requests: `POST .*/(qemu|lxc)\n`},
	"Delete":    {requests: `DELETE .*/(qemu|lxc)/`},
	"State":     {terraform: "state push"},
	"Import":    {terraform: "apply"},
	"Start":     {requests: `/status/start`},
	"Plan":      {terraform: "plan"},
}

// killingTerraform is the CLI, but first kills the supervisor, whose child runs it. It spares the targeted plan before an apply.
const killingTerraform = `#!/bin/sh
case "$*" in *-target*) ;; %q*)
	supervisor=$(ps -o ppid= -p $PPID)
	case $(ps -ww -o args= -p $supervisor) in *-supervise) kill -9 $supervisor ;; esac
esac
exec %q "$@"
`

// killAt runs a command whose supervisor dies in this step, and waits for its end.
func (l *lab) killAt(step string, args ...string) {
	l.t.Helper()
	at, command, started := moments[step], l.command(args...), make(chan *terminal, 1)
	if at.terraform != "" {
		script := filepath.Join(l.home, "terraform")
		must(l.t, os.WriteFile(script, fmt.Appendf(nil, killingTerraform, at.terraform, terraformCLI), 0o700))
		command.Env = append(slices.Clip(command.Env), "PVEFLEET_TERRAFORM="+script)
	} else {
		var mutex sync.Mutex
		seen, due := "", regexp.MustCompile(at.requests)
		kill := sync.OnceFunc(func() { _ = syscall.Kill(supervisorOf(l.t, <-started), syscall.SIGKILL) })
		l.cluster.SetFaults(sim.Faults{BeforeReply: func(request string) {
			mutex.Lock()
			defer mutex.Unlock()
			if seen += request + "\n"; due.MatchString(seen) {
				kill()
			}
		}})
		defer l.cluster.SetFaults(sim.Faults{})
	}
	term := startTerminal(l.t, command, 160, 200)
	started <- term
	if status := term.wait(); status != 1 || strings.Contains(term.screen(), "signal: interrupt") {
		l.t.Fatalf("killed at %s, it ended with %d:\n%s", step, status, term.screen())
	}
	log := l.run("history", "last").ok().stdout
	events := regexp.MustCompile(`Step (\d+) of \d+ \((\w+)\) (begins|has ended)`).FindAllStringSubmatch(log, -1)
	last := events[len(events)-1]
	// The log gives a step's kind, and a restore lists the titles by number.
	isStep := last[2] == step || strings.Contains(log, " "+last[1]+". "+step+" ")
	if !isStep || last[3] != "begins" {
		l.t.Fatalf("it was not killed at %s:\n%s", step, log)
	}
}

// Each run is killed one step later than the one before it, so one root serves for all the steps.
func TestNothingIsLostWhereverTheSupervisorIsKilled(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		vms, containers, guest, edit string
		// vmid is the guest's, and newVMID its replacement's.
		vmid, newVMID int
		steps         string
	}{
		"restored over its replacement": {
			vms: plainVM, guest: "db", edit: "zone=CET", vmid: 301, newVMID: 301, steps: "Back up, Apply, Shut down, Restore, State, Start, Plan",
		},
		"replacement with another VMID": {
			vms: plainVM, guest: "db", edit: "vm_id=311", vmid: 301, newVMID: 311, steps: "Back up, Shut down, Restore, Delete, State, Start, Plan",
		},
		"replacement on another node": {
			containers: plainContainer, guest: "cache", edit: "node=pve2", vmid: 302, newVMID: 302,
			steps: "Back up, Shut down, Delete, Restore, State, Start, Plan",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newPlainLab(t, c.vms, c.containers)
			files, state, slot := l.read("terraform.tfvars"), l.read("terraform.tfstate"), l.dataSlots(c.vmid)[0]
			l.writeData(c.vmid, "old")
			l.run("set", c.guest, c.edit).ok()
			apply := []string{"apply", "--yes", "--backup", "--wait", "0", "--allow-loss", c.guest}
			for _, step := range []string{"backup", "check"} {
				l.killAt(step, apply...)
				if l.expectData(c.vmid, "old"); l.read("terraform.tfstate") != state {
					t.Fatalf("killed at %s, the state has changed", step)
				}
			}
			l.killAt("apply", apply...)
			l.run(apply...).ok()
			l.writeData(c.newVMID, "new")

			restore := []string{"restore", c.guest, "--yes", "--backup", "--allow-loss", c.guest}
			for step := range strings.SplitSeq(c.steps, ", ") {
				l.killAt(step, restore...)
			}
			l.run("plan").ok().says("The restore of " + c.guest + " is not finished")
			l.expectRestored(l.run(append(restore, "--json")...), c.vmid, "old")
			if l.read("terraform.tfvars") != files || len(l.cluster.Guests()) != 3 {
				t.Errorf("the cluster has %d guests, and the files are\n%s", len(l.cluster.Guests()), l.read("terraform.tfvars"))
			}
			backups := l.cluster.Backups()
			if newest := backups[len(backups)-1]; newest.Disk(slot) != "new"+slot {
				t.Errorf("the replacement's data is not in %s", newest.VolID)
			}
		})
	}
	t.Run("no saved entry", func(t *testing.T) {
		t.Parallel()
		l := newLab(t)
		l.writeData(121, "nightly")
		l.cluster.AddBackup(121, "nfs", time.Now().Add(-7*time.Hour))
		l.cluster.Remove(121)
		l.terraform("state", "rm", `proxmox_virtual_environment_vm.workload["db-01"]`).ok()
		// The import starts the guest, which leaves nothing to do for Start.
		for _, step := range []string{"Restore", "Import", "Plan"} {
			l.killAt(step, "restore", "db-01", "--yes")
		}
		l.expectRestored(l.run("restore", "db-01", "--yes", "--json"), 121, "nightly")
	})
}

// expectRestored checks a run that finishes a restore. Its last plan, which took the state's lock, must change no resource.
func (l *lab) expectRestored(run result, vmid int, marker string) {
	l.t.Helper()
	got := decode[restoreResult](run.ok().says("This finishes the restore"))
	if l.expectData(vmid, marker); !got.Managed || len(got.Plan.Changes) > 0 {
		l.t.Errorf("%+v\n%s", got, run.stderr)
	}
}
