//go:build sweep

package e2e

import (
	"fmt"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestRollWithTelmate(t *testing.T) {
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
}
