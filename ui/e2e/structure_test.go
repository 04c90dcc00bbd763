package e2e

import (
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

// keeping runs edits on a lab, applies each, and checks that some guests live through all of it.
type keeping struct {
	*lab
	vmids []int
}

// markDisks notes on each guest something that a new one would not have.
func markDisks(l *lab, vmids ...int) keeping {
	for _, vmid := range vmids {
		l.cluster.Edit(vmid, func(guest *sim.Guest) { guest.Config["meta"] = "original" })
	}
	return keeping{l, vmids}
}

// apply has no --allow-loss, so it also fails if the plan would destroy or recreate a guest.
func (k keeping) apply() {
	k.t.Helper()
	k.run("apply", "--yes", "--allow-downtime").ok()
	for _, vmid := range k.vmids {
		if guest := k.guest(vmid); guest.Config["meta"] != "original" || !guest.Running {
			k.t.Fatalf("guest %d was replaced or left off: %v", vmid, guest.Config)
		}
	}
}

func (k keeping) wantRecorded(address string, recorded bool) {
	k.t.Helper()
	if list := k.terraform("state", "list").ok().stdout; strings.Contains(list, address) != recorded {
		k.t.Fatalf("is %s recorded: want %v, in\n%s", address, recorded, list)
	}
}

func (k keeping) wantConverged() {
	k.t.Helper()
	k.terraform("plan", "-detailed-exitcode").ok()
}

func TestRenameAndReleaseKeepTheGuestAndSoDoTheirUndos(t *testing.T) {
	t.Parallel()
	k := markDisks(newLab(t), 102, 121, 205)
	before := k.read("terraform.tfvars")

	k.run("rename", "web-02", "api-01").ok().says("moved {")
	k.run("add", "web-02", "--like", "web-01").exits(3).says("has not been applied")
	k.run("rename", "proxy-01", "edge-01").ok().says("RESTART")
	k.run("release", "db-01").ok().says("FORGET")
	k.apply()
	if k.guest(102).Name() != "api-01" || k.guest(205).Name() != "edge-01" {
		t.Fatalf("the guests are named %s and %s", k.guest(102).Name(), k.guest(205).Name())
	}
	k.wantRecorded("db-01", false)
	k.run("add", "web-02", "--like", "web-01", "--dry-run").ok().says("-moved {")

	k.run("undo").ok().says("import {")
	k.run("undo").ok()
	k.run("undo").ok().says(`from = proxmox_virtual_environment_vm.workload["api-01"]`)
	k.apply()
	if k.guest(102).Name() != "web-02" || k.read("terraform.tfvars") != before {
		t.Errorf("the guest is named %s, and the file is:\n%s", k.guest(102).Name(), k.read("terraform.tfvars"))
	}
	k.wantRecorded("db-01", true)
	k.wantConverged()
}

func TestAdoptionKeepsTheGuestAndSoDoesItsUndo(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.Edit(500, func(guest *sim.Guest) { guest.Config["scsi3"] = "ceph:vm-500-disk-1,size=100G" })
	l.cluster.Edit(501, func(guest *sim.Guest) {
		guest.Config["net1"], guest.Config["ipconfig1"] = "virtio=BC:24:11:00:00:99,bridge=vmbr1,tag=30", "ip=10.9.0.7/24"
	})
	l.cluster.Edit(502, func(guest *sim.Guest) { guest.Config["net2"] = "virtio=BC:24:11:00:00:98,bridge=vmbr1" })
	k := markDisks(l, 500, 503)
	before := k.read("terraform.tfvars")

	k.run("adopt", "101").exits(3).says("already declared as web-01")
	k.run("adopt", "501", "--dry-run").ok().says("extra_networks", "vmbr1", "vlan_id = 30", `ip_address = "10.9.0.7/24"`)
	k.run("adopt", "502").exits(3).says("vmbr1", "would detach")
	k.run("adopt", "500").ok().says("scsi3", `"pve1/500"`)
	k.run("adopt", "503").ok()
	k.apply()
	k.wantRecorded("legacy-01", true)
	k.wantConverged()
	if disks := k.guest(500).Spec().Disks; len(disks) != 2 || disks[1].Datastore != "ceph" || k.guest(500).Spec().IP() != "10.20.0.10/16" {
		t.Errorf("the adopted guest has become %v", k.guest(500).Config)
	}

	k.run("undo").ok().says("FORGET")
	k.run("undo").ok().says("destroy = false")
	k.apply()
	k.wantRecorded("legacy-0", false)
	if k.read("terraform.tfvars") != before {
		t.Errorf("the file is:\n%s", k.read("terraform.tfvars"))
	}
}
