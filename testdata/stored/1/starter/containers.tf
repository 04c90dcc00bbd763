resource "proxmox_virtual_environment_container" "workload" {
  for_each = var.lxc_workloads

  vm_id     = each.value.vm_id
  node_name = local.container_nodes[each.key]
  # As Proxmox stores them. Any other spelling would differ on every plan.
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
