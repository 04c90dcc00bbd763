//go:build sweep

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

const telmateGuests = `terraform {
  required_providers {
    proxmox = { source = "Telmate/proxmox", version = "3.0.2-rc07" }
  }
}
provider "proxmox" {
  pm_api_url          = "%sapi2/json"
  pm_api_token_id     = %q
  pm_api_token_secret = %q
  pm_tls_insecure     = true
}
variable "vms" {}
variable "containers" {}

resource "proxmox_vm_qemu" "vm" {
  for_each               = var.vms
  name                   = each.key
  vmid                   = each.value.vm_id
  target_node            = "pve1"
  clone                  = each.value.template
  clone_wait             = 0
  additional_wait        = 0
  define_connection_info = false
  memory                 = 2048
  cpu {
    cores = 2
  }
  startup_shutdown {}
  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
  disks {
    scsi {
      scsi0 {
        disk {
          size    = "8G"
          storage = "ceph"
        }
      }
    }
  }
}

resource "proxmox_lxc" "container" {
  for_each     = var.containers
  hostname     = each.key
  vmid         = each.value.vm_id
  target_node  = "pve1"
  ostemplate   = "nfs:vztmpl/a.tar.zst"
  password     = each.value.password
  unprivileged = true
  start        = true
  rootfs {
    storage = "local-lvm"
    size    = "4G"
  }
}
`

func TestRestoreWithTelmate(t *testing.T) {
	t.Parallel()
	l, _ := newBareLab(t)
	l.cluster.PutFile("pve1", "nfs:vztmpl/a.tar.zst", "")
	id, secret, _ := strings.Cut(sim.Token, "=")
	l.write("main.tf", fmt.Sprintf(telmateGuests, l.cluster.Endpoint(), id, secret))
	l.write("terraform.tfvars", `vms = {
  db = { vm_id = 301, template = "golden" }
}
containers = {
  cache = { vm_id = 302, password = "first-secret" }
}
`)
	l.run("apply", "--yes", "--wait", "0").ok()
	l.loseAndRestore("db", 301,
		loss{edit: "remove db", steps: "Restore, State, Start, Plan"},
		loss{edit: "set db template=silver", steps: "Shut down, Restore, State, Start, Plan"},
	)
	l.loseAndRestore("cache", 302, loss{edit: "set cache password=second-secret", steps: "Shut down, Restore, State, Start, Plan"})
}
