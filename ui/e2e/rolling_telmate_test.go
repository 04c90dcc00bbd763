//go:build sweep

package e2e

import "testing"

func TestRollWithTelmate(t *testing.T) {
	t.Parallel()
	l := newSweep(t, "telmate", "3.0.2-rc07", caseFile{}).lab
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
	l.terraform("apply", "-auto-approve").ok()
	l.cluster.SetFaults(slowBoot)
	l.replace("main.tf", "2048", "4096")
	l.run("apply", "--yes", "--allow-downtime", "--allow-loss", "web-1", "--replace", "web-1", "--rolling").ok().
		says("all 2 running guests named web-*", "batch 2 of 2", "web-0: restarted → 10.30.0.103", "web-1: destroyed → cloned")
	l.expectMostDown(1, 101, 102)
	l.expectTasks("qmdestroy", map[int]int{101: 0, 102: 1})
}
