//go:build sweep

package e2e

import (
	"fmt"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestRollAndDrainWithTelmate(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied, withUnmanaged(0), func(setup *labSetup) { setup.RealProvider = true })
	l.dir = t.TempDir()
	l.cluster.Add(sim.NewTemplate(9000, "golden", "pve1", "local-lvm"))
	l.write("provider.tf", fmt.Sprintf(`terraform {
  required_providers {
    proxmox = { source = "telmate/proxmox", version = "3.0.2-rc07" }
  }
}
provider "proxmox" {
  pm_api_url          = "%sapi2/json"
  pm_api_token_id     = %q
  pm_api_token_secret = %q
  pm_tls_insecure     = true
}`, l.cluster.Endpoint(), sim.TokenID, sim.TokenSecret))
	l.write("main.tf", `resource "proxmox_vm_qemu" "web" {
  count                  = 2
  vmid                   = 101 + count.index
  name                   = "web-${count.index}"
  target_node            = "pve1"
  clone                  = "golden"
  clone_wait             = 0
  additional_wait        = 0
  define_connection_info = false
  agent                  = 1
  memory                 = 2048
  ipconfig0              = "ip=dhcp"
  cpu { cores = 2 }
  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
  disks {
    scsi {
      scsi0 {
        disk {
          size    = "20G"
          storage = "local-lvm"
        }
      }
    }
  }
}`)
	l.terraform("init").ok()
	l.terraform("apply", "-auto-approve").ok()
	l.cluster.SetFaults(slowBoot)
	l.replace("main.tf", "2048", "4096")
	l.run("apply", "--yes", "--allow-downtime", "--allow-loss", "web-1", "--replace", "web-1", "--rolling").ok().
		says("all 2 running guests named web-*", "batch 2 of 2", "web-0: restarted → 10.30.0.103", "web-1: destroyed → created").
		says("would update these again")
	l.expectMostDown(1, 101, 102)
	l.expectDestroys(map[int]int{101: 0, 102: 1})

	// One value sets the node of both, so each must get its own first.
	l.run("drain", "pve1").says("web-0 stays on pve1")
	l.replace("main.tf", `target_node            = "pve1"`, `target_node = ["pve1", "pve1"][count.index]`)
	before := l.read("main.tf")
	l.run("drain", "pve1").ok()
	l.run("apply", "--yes").ok().says("migrated to pve2", "migrated to pve3")
	if a, b := l.guest(101).Node, l.guest(102).Node; a == b || a == "pve1" || b == "pve1" {
		t.Errorf("the guests are on %s and %s", a, b)
	}
	l.run("drain", "pve1", "--return").ok()
	l.run("apply", "--yes").ok().says("migrated to pve1")
	if a, b := l.guest(101).Node, l.guest(102).Node; a != "pve1" || b != "pve1" || l.read("main.tf") != before {
		t.Errorf("the guests are on %s and %s, with\n%s", a, b, l.read("main.tf"))
	}
	l.expectDestroys(map[int]int{101: 0, 102: 1})
}
