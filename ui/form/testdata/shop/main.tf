variable "ssh_keys" {
  description = "Public keys that every guest accepts."
  type        = list(string)
  default     = []
}

variable "cloud_config" {
  type    = string
  default = "packages:\n  - curl\n"
}

variable "sites" {
  type    = map(object({ domain = optional(string, "lan") }))
  default = {}
}

variable "vms" {
  type = map(object({
    vm_id    = number
    cores    = optional(number, 2)
    memory   = optional(number, 2048) # Memory in MiB.
    node     = optional(string)
    address  = string
    agent    = optional(bool, true)
    password = optional(string)
    tags     = optional(list(string), [])
    labels   = optional(map(string), {})
    disks = list(object({
      size  = number
      store = optional(string, "local-lvm")
    }))
  }))
}

resource "proxmox_virtual_environment_vm" "vm" {
  for_each    = var.vms
  name        = each.key
  vm_id       = each.value.vm_id
  node_name   = coalesce(each.value.node, "pve1")
  tags        = each.value.tags
  description = jsonencode(each.value.labels)

  network_device { bridge = "vmbr0" }
  agent { enabled = each.value.agent }
  cpu { cores = each.value.cores }
  memory { dedicated = each.value.memory }

  dynamic "disk" {
    for_each = each.value.disks
    content {
      interface    = "scsi${disk.key}"
      size         = disk.value.size
      datastore_id = disk.value.store
    }
  }

  initialization {
    user_account {
      keys     = var.ssh_keys
      password = each.value.password
    }
    ip_config {
      ipv4 {
        address = each.value.address
        gateway = "10.0.0.1"
      }
    }
  }
}
