resource "proxmox_virtual_environment_container" "workload" {
  for_each = var.lxc_workloads

  vm_id     = each.value.vm_id
  node_name = local.container_nodes[each.key]
  # In the form that Proxmox stores. Any other form would show a diff in every plan.
  tags = sort(distinct([for tag in concat(local.base_tags, each.value.tags) : lower(tag)]))

  unprivileged  = each.value.unprivileged
  started       = each.value.started
  start_on_boot = each.value.on_boot
  protection    = each.value.protection

  operating_system {
    type = each.value.os_type
    template_file_id = (
      each.value.template_file_id != null ? each.value.template_file_id :
      var.lxc_template == null ? var.lxc_template_file_id :
      proxmox_download_file.lxc_template[local.lxc_template_is_shared ? var.proxmox_node : local.container_nodes[each.key]].id
    )
  }

  cpu {
    cores = each.value.cores
  }

  memory {
    dedicated = each.value.memory
    swap      = each.value.swap
  }

  disk {
    datastore_id = coalesce(each.value.disk_datastore, var.default_datastore)
    size         = each.value.disk_size
  }

  dynamic "mount_point" {
    for_each = each.value.extra_disks

    content {
      path   = mount_point.value.path
      volume = coalesce(mount_point.value.datastore, each.value.disk_datastore, var.default_datastore)
      size   = "${mount_point.value.size}G"
      backup = true
    }
  }

  # Only root@pam may set the features of a privileged container.
  dynamic "features" {
    for_each = each.value.unprivileged ? [true] : []

    content {
      nesting = each.value.nesting
    }
  }

  network_interface {
    name     = "eth0"
    bridge   = coalesce(each.value.bridge, var.default_bridge)
    vlan_id  = each.value.vlan_id
    firewall = each.value.firewall
  }

  dynamic "network_interface" {
    for_each = each.value.extra_networks

    content {
      name     = "eth${network_interface.key + 1}"
      bridge   = coalesce(network_interface.value.bridge, var.default_bridge)
      vlan_id  = network_interface.value.vlan_id
      firewall = network_interface.value.firewall
    }
  }

  initialization {
    hostname = each.key

    ip_config {
      dynamic "ipv4" {
        for_each = each.value.ip_address == null && each.value.ipv6_address != null ? [] : [true]

        content {
          address = coalesce(each.value.ip_address, "dhcp")
          gateway = coalesce(each.value.ip_address, "dhcp") == "dhcp" ? null : each.value.gateway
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
          for_each = ip_config.value.ip_address == null && ip_config.value.ipv6_address != null ? [] : [true]

          # "manual" means no address. The provider does not read an empty block back.
          content {
            address = coalesce(ip_config.value.ip_address, "manual")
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
      password = each.value.password == null ? var.ci_password : each.value.password
      keys     = [for key in var.ssh_public_keys : trimspace(key)]
    }
  }

  lifecycle {
    ignore_changes = [
      # These matter only at creation, yet a change would recreate the container.
      operating_system,
      initialization[0].user_account,
      unprivileged,

      # These come with an adopted container, which would otherwise lose them.
      description, startup, console,
    ]
  }

  depends_on = [terraform_data.id_guard]
}
