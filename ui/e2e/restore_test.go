package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
)

// plainGuests is a root as people write them: nothing is ignored, and the VM takes its snippet's id.
const plainGuests = `
variable "vms" {}
variable "containers" {}

resource "proxmox_virtual_environment_file" "snippet" {
  for_each     = var.vms
  node_name    = "pve1"
  datastore_id = "nfs"
  content_type = "snippets"
  source_raw {
    file_name = each.value.file
    data      = "#cloud-config\ntimezone: ${each.value.zone}\n"
  }
}

resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value.vm_id
  node_name = "pve1"
  clone {
    vm_id = each.value.template
  }
  agent {
    enabled = false
  }
  initialization {
    datastore_id        = "ceph"
    vendor_data_file_id = proxmox_virtual_environment_file.snippet[each.key].id
  }
}

resource "proxmox_download_file" "image" {
  for_each     = var.containers
  node_name    = "pve1"
  datastore_id = "nfs"
  content_type = "vztmpl"
  url          = "https://images.example.invalid/${each.value.image}.tar.zst"
  file_name    = "${each.value.image}.tar.zst"
  overwrite    = false
}

resource "proxmox_virtual_environment_container" "container" {
  for_each     = var.containers
  vm_id        = each.value.vm_id
  node_name    = each.value.node
  unprivileged = true
  operating_system {
    type             = "debian"
    template_file_id = proxmox_download_file.image[each.key].id
  }
  disk {
    datastore_id = "ceph"
    size         = 4
  }
  mount_point {
    path   = "/srv"
    volume = "local-lvm"
    size   = "2G"
    backup = true
  }
  initialization {
    hostname = each.key
    user_account {
      password = each.value.password
    }
  }
}
`

const (
	plainVM        = `db = { vm_id = 301, template = 9100, file = "db.yaml", zone = "UTC" }`
	plainContainer = `cache = { vm_id = 302, node = "pve1", image = "debian-12", password = "first-secret" }`
)

// newBareLab returns an empty root, the provider block that reaches the cluster, and the templates 9100 and 9101.
func newBareLab(t *testing.T) (l *lab, provider string) {
	l = newLab(t, withUnmanaged(0), withRoot(func(*starter.Options) {}))
	l.cluster.Add(sim.NewTemplate(9100, "golden", "pve1", "ceph"), sim.NewTemplate(9101, "silver", "pve1", "ceph"))
	must(t, os.RemoveAll(l.dir))
	must(t, os.Mkdir(l.dir, 0o700))
	return l, fmt.Sprintf(`terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox" }
  }
}
provider "proxmox" {
  endpoint  = %q
  api_token = %q
  insecure  = true
  ssh {
    username    = "root"
    private_key = file(%q)
    node {
      name    = "pve1"
      address = "127.0.0.1"
      port    = %d
    }
  }
}`, l.cluster.Endpoint(), sim.Token, l.home+"/node-key", l.cluster.SSHPorts()["pve1"])
}

func newPlainLab(t *testing.T, vms, containers string) *lab {
	l, provider := newBareLab(t)
	l.write("main.tf", provider+plainGuests)
	l.write("terraform.tfvars", "vms = {\n  "+vms+"\n}\ncontainers = {\n  "+containers+"\n}\n")
	l.run("apply", "--yes", "--wait", "0").ok()
	return l
}

// loss is one way in which an apply costs a guest its data.
type loss struct {
	// edit is a command, and replace is for a loss with no edit.
	edit    string
	replace bool
	steps   string
}

type restoreResult struct {
	Result, Name, VolID string
	VMID                int
	Managed             bool
	Steps               []struct{ Title string }
	Plan                struct {
		Changes []struct{ Name, Impact string }
	}
}

func (l *lab) dataSlots(vmid int) []string {
	if guest := l.guest(vmid); guest.Kind == model.KindLXC && guest.Config["mp0"] != "" {
		return []string{"rootfs", "mp0"}
	} else if guest.Kind == model.KindLXC {
		return []string{"rootfs"}
	}
	return []string{"scsi0"}
}

func (l *lab) writeData(vmid int, marker string) {
	for _, slot := range l.dataSlots(vmid) {
		l.cluster.WriteDisk(vmid, slot, marker+slot)
	}
}

func (l *lab) expectData(vmid int, marker string) {
	l.t.Helper()
	for _, slot := range l.dataSlots(vmid) {
		if got := l.cluster.ReadDisk(vmid, slot); got != marker+slot || !l.guest(vmid).Running {
			l.t.Errorf("%s of %d holds %q, want %q; running: %v", slot, vmid, got, marker+slot, l.guest(vmid).Running)
		}
	}
}

// loseAndRestore goes through the losses in turn, as each restore leaves the root as it was.
func (l *lab) loseAndRestore(name string, vmid int, losses ...loss) {
	l.t.Helper()
	for _, loss := range losses {
		files, guests := l.read("terraform.tfvars"), len(l.cluster.Guests())
		l.writeData(vmid, loss.edit)
		apply := []string{"apply", "--yes", "--backup", "--wait", "0", "--allow-loss", name}
		if loss.replace {
			apply = append(apply, "--replace", name)
		} else {
			l.run(strings.Fields(loss.edit)...).ok()
		}
		l.run(apply...).ok()
		if l.cluster.ReadDisk(vmid, "scsi0")+l.cluster.ReadDisk(vmid, "rootfs") != "" {
			l.t.Fatalf("%q lost no data", loss.edit)
		}
		run := l.run("restore", name, "--yes", "--allow-loss", name, "--json").ok().says("the next apply keeps it")
		if count := strings.Count(run.stderr, "Plan: no changes") + strings.Count(run.stderr, "Plan: 1 output"); count != 1 {
			l.t.Errorf("after %q the plan is shown %d times:\n%s", loss.edit, count, run.stderr)
		}
		got := decode[restoreResult](run)
		var steps []string
		for _, step := range got.Steps {
			steps = append(steps, step.Title)
		}
		if got.Result != "restored" || !got.Managed || got.VMID != vmid || strings.Join(steps, ", ") != loss.steps || len(got.Plan.Changes) > 0 {
			l.t.Errorf("after %q: %+v\n%s", loss.edit, got, run.stderr)
		}
		if l.expectData(vmid, loss.edit); l.read("terraform.tfvars") != files || len(l.cluster.Guests()) != guests {
			l.t.Fatalf("after %q the cluster has %d guests, and the files are\n%s", loss.edit, len(l.cluster.Guests()), l.read("terraform.tfvars"))
		}
	}
}

func TestRestoreAfterEachLossOfAVM(t *testing.T) {
	t.Parallel()
	l := newPlainLab(t, plainVM, "")
	l.loseAndRestore("db", 301,
		loss{edit: "remove db", steps: "Apply, Restore, State, Start, Plan"},
		loss{replace: true, steps: "Apply, Shut down, Restore, Start, Plan"},
		loss{edit: "set db zone=CET", steps: "Apply, Shut down, Restore, State, Start, Plan"},
		loss{edit: "set db file=other.yaml", steps: "Apply, Shut down, Restore, State, Start, Plan"},
		loss{edit: "set db template=9101", steps: "Apply, Shut down, Restore, State, Start, Plan"},
		loss{edit: "set db vm_id=311", steps: "Apply, Shut down, Restore, Delete, State, Start, Plan"},
	)
	if text, _ := l.cluster.File("pve1", "nfs:snippets/db.yaml"); !strings.Contains(text, "UTC") {
		t.Errorf("the snippet is %q", text)
	}
}

func TestRestoreAfterEachLossOfAContainer(t *testing.T) {
	t.Parallel()
	l := newPlainLab(t, "", plainContainer)
	l.loseAndRestore("cache", 302,
		loss{edit: "remove cache", steps: "Apply, Restore, State, Start, Plan"},
		loss{edit: "set cache password=second-secret", steps: "Apply, Shut down, Restore, State, Start, Plan"},
		loss{edit: "set cache image=debian-13", steps: "Apply, Shut down, Restore, State, Start, Plan"},
		loss{edit: "set cache node=pve2", steps: "Apply, Shut down, Delete, Restore, State, Start, Plan"},
	)
	if log := l.run("history", "last").ok().says("Restore", "no changes").output(); strings.Contains(log, "-secret") {
		t.Errorf("a password is in the history:\n%s", log)
	}
}

func TestRestoreOfANightlyBackupAdoptsAndOutlivesAKill(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeData(121, "nightly")
	l.cluster.AddBackup(121, "nfs", time.Now().Add(-7*time.Hour))
	l.cluster.Remove(121)
	l.terraform("state", "rm", `proxmox_virtual_environment_vm.workload["db-01"]`).ok()
	l.run("restore", "db-01").exits(3).says("7h ago", "Import", "pass --yes")
	l.run("restore", "db-01", "--yes", "--read-only").exits(3)
	l.run("restore", "db-01", "--dry-run").ok().says("imports.tf", "nothing was changed")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Fatalf("writes: %v", writes)
	}

	l.cluster.SetFaults(sim.Faults{HoldRestores: true})
	term := startTerminal(t, l.command("restore", "db-01"), 120, 60).expect("Restore db-01? [y/N]").send("y", keyEnter).expect("50%")
	must(t, syscall.Kill(supervisorOf(t, term), syscall.SIGKILL))
	term.expect("left running in Proxmox", "again to finish it").wait()
	l.cluster.SetFaults(sim.Faults{})
	l.run("restore", "db-01", "--yes").ok().says("This finishes the restore", "the next apply keeps it")
	l.expectData(121, "nightly")
	l.expectWholeState()

	l.run("restore", "db-01", "--yes").exits(3).says("--allow-loss db-01")
}

func TestRestoreInTheConsole(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.writeData(121, "orders")
	l.cluster.AddPool("shop")
	l.cluster.Edit(121, func(guest *sim.Guest) { guest.Pool = "shop" })
	l.cluster.AddBackupJobs(sim.BackupJob{ID: "nightly", VMIDs: []int{101, 121}})
	l.run("remove", "db-01").ok()
	l.run("apply", "--yes", "--backup", "--allow-loss", "db-01").ok()
	must(t, os.RemoveAll(l.path(".terraform")))

	term := startTerminal(t, l.command(), 80, 24).expect("web-01").send("\x07").expect("db-01 (121)").send(keyEnter)
	term.expect("undo: remove db-01", "into the pool shop", "Restore db-01?").send("n").expect("web-01")
	term.send("5").expect("destroy db-01").send("T").expect("Restore db-01?").send("y")
	term.expect("✓ Restored", "--vmid 101,121")
	if l.expectData(121, "orders"); l.guest(121).Pool != "shop" {
		t.Errorf("db-01 is in the pool %q", l.guest(121).Pool)
	}

	l.writeData(121, "spoilt")
	term.send(keyEnter).expect("web-01").send("/db-01", keyEnter).expect("in sync").send("T")
	term.expect("[x] Back up first", "over its current disks", "Type its name").send("db-01", keyEnter).expect("✓ Restored")
	if l.expectData(121, "orders"); len(l.cluster.Backups()) != 2 {
		t.Errorf("backups: %v", l.cluster.Backups())
	}
}
