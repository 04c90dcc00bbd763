locals {
  vms = {
    db-01 = { memory = 16384 }
    db-02 = { memory = 16384 }
  }
}

resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = local.vms
  name      = each.key
  node_name = "pve1"

  memory {
    dedicated = each.value.memory
  }
}
