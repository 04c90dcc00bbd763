locals {
  # The node whose template each VM is cloned from, when this root builds the templates.
  vm_template_nodes = { for name, node in local.vm_nodes : name => local.template_is_shared ? var.proxmox_node : node }

  # The VMID of the existing template that each VM is cloned from, or null.
  vm_existing_templates = { for name, vm in var.workloads : name => vm.template_vm_id == null ? var.vm_clone_template_id : vm.template_vm_id }
}

resource "proxmox_virtual_environment_vm" "workload" {
  for_each = var.workloads

  name      = each.key
  vm_id     = each.value.vm_id
  node_name = local.vm_nodes[each.key]
  # As Proxmox stores them. Any other spelling would differ on every plan.
  tags = sort(distinct([for tag in concat(local.base_tags, each.value.tags) : lower(tag)]))

  bios            = each.value.bios
  started         = each.value.started
  on_boot         = each.value.on_boot
  protection      = each.value.protection
  stop_on_destroy = each.value.stop_on_destroy

  # Without this, another node_name destroys the VM and creates it there.
  migrate = true

  clone {
    vm_id        = local.vm_existing_templates[each.key] == null ? local.template_vm_ids[local.vm_template_nodes[each.key]] : local.vm_existing_templates[each.key]
    node_name    = local.vm_existing_templates[each.key] == null ? local.vm_template_nodes[each.key] : try(local.live_guests[local.vm_existing_templates[each.key]][0].node_name, null)
    full         = each.value.full_clone
    datastore_id = each.value.full_clone && !each.value.inherit_disks ? coalesce(each.value.disk_datastore, var.default_datastore) : null
    # Clones of one template compete for its lock.
    retries = 3
  }

  cpu {
    cores   = each.value.cores
    sockets = each.value.sockets
    type    = each.value.cpu_type
  }

  memory {
    dedicated = each.value.memory
    floating  = each.value.balloon_minimum
  }

  dynamic "disk" {
    for_each = each.value.inherit_disks ? [] : [true]

    content {
      interface    = each.value.disk_interface
      datastore_id = coalesce(each.value.disk_datastore, var.default_datastore)
      size         = each.value.disk_size
    }
  }

  dynamic "disk" {
    for_each = each.value.extra_disks

    content {
      interface    = disk.value.interface
      datastore_id = coalesce(disk.value.datastore, each.value.disk_datastore, var.default_datastore)
      size         = disk.value.size
    }
  }

  network_device {
    bridge   = coalesce(each.value.bridge, var.default_bridge)
    model    = each.value.network_model
    vlan_id  = each.value.vlan_id
    firewall = each.value.firewall
  }

  dynamic "network_device" {
    for_each = each.value.extra_networks

    content {
      bridge   = coalesce(network_device.value.bridge, var.default_bridge)
      model    = coalesce(network_device.value.model, each.value.network_model)
      vlan_id  = network_device.value.vlan_id
      firewall = network_device.value.firewall
    }
  }

  agent {
    enabled = coalesce(each.value.agent_enabled, var.qemu_agent_enabled, var.use_cloud_config && each.value.cloud_init)

    # Otherwise every plan waits 15 minutes for an agent that does not answer.
    # It is set from the start because changing it later restarts the VM.
    wait_for_ip {
      disabled = true
    }
  }

  dynamic "initialization" {
    for_each = each.value.cloud_init ? [true] : []

    content {
      datastore_id        = coalesce(each.value.disk_datastore, var.default_datastore)
      vendor_data_file_id = var.use_cloud_config ? local.snippet_id : null

      ip_config {
        dynamic "ipv4" {
          for_each = each.value.ip_address == null ? [] : [true]

          content {
            address = each.value.ip_address
            gateway = each.value.ip_address == "dhcp" ? null : each.value.gateway
          }
        }

        dynamic "ipv6" {
          for_each = each.value.ipv6_address == null ? [] : [true]

          content {
            address = each.value.ipv6_address
            gateway = contains(["dhcp", "auto"], each.value.ipv6_address) ? null : each.value.ipv6_gateway
          }
        }
      }

      # Addresses pair with devices by position, so there is a block for each device up to the last that has one.
      dynamic "ip_config" {
        for_each = [
          for i, device in each.value.extra_networks : device
          if anytrue([for j, later in each.value.extra_networks : j >= i && (later.ip_address != null || later.ipv6_address != null)])
        ]

        content {
          dynamic "ipv4" {
            for_each = ip_config.value.ip_address == null ? [] : [true]

            content {
              address = ip_config.value.ip_address
              gateway = ip_config.value.ip_address == "dhcp" ? null : ip_config.value.gateway
            }
          }

          dynamic "ipv6" {
            for_each = ip_config.value.ipv6_address == null ? [] : [true]

            content {
              address = ip_config.value.ipv6_address
              gateway = contains(["dhcp", "auto"], ip_config.value.ipv6_address) ? null : ip_config.value.ipv6_gateway
            }
          }
        }
      }

      dynamic "dns" {
        for_each = local.has_dns ? [true] : []

        content {
          servers = length(var.nameservers) == 0 ? null : var.nameservers
          domain  = var.search_domain
        }
      }

      user_account {
        username = var.ci_user
        password = each.value.password == null ? var.ci_password : each.value.password
        keys     = [for key in var.ssh_public_keys : trimspace(key)]
      }
    }
  }

  lifecycle {
    ignore_changes = [
      # These are for new VMs. A change would recreate the VM, or restart it and run cloud-init again.
      clone,
      initialization[0].vendor_data_file_id,
      initialization[0].user_account,

      # These come from the template, or with an adopted VM, which would otherwise lose them.
      cdrom, description, efi_disk, hostpci, machine, operating_system,
      scsi_hardware, serial_device, startup, tpm_state, usb, vga,
    ]
  }

  depends_on = [
    terraform_data.id_guard,
    proxmox_virtual_environment_vm.template,
    proxmox_virtual_environment_file.vendor_data,
  ]
}
