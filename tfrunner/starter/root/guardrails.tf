# Mistakes that would otherwise fail halfway through an apply stop the plan here.

data "proxmox_virtual_environment_vms" "cluster" {}

data "proxmox_virtual_environment_containers" "cluster" {}

locals {
  # Every VM, template and container that the token can see, by VMID.
  # Each value is a list, since a migrating guest can show on two nodes.
  live_guests = {
    for guest in flatten([data.proxmox_virtual_environment_vms.cluster.vms, data.proxmox_virtual_environment_containers.cluster.containers]) :
    guest.vm_id => guest... if guest != null
  }

  own_vm_ids = [
    for vm_id, guests in local.live_guests : vm_id
    if alltrue([for tag in local.owner_tags : try(contains(guests[0].tags, tag), false)])
  ]

  # A guest that is being adopted has no tags yet. No expression can refer to an
  # import block, so the ids ("node/vmid") are read from the root's own files.
  adopted_vm_ids = flatten([
    for name in fileset(path.module, "*.{tf,tofu}") :
    regexall("(?m)^[ \\t]*import\\s*\\{[^}]*?\\bid\\s*=\\s*\"[^\"/]+/(\\d+)\"", file("${path.module}/${name}"))
  ])

  guests = concat(
    [for name, vm in var.workloads : {
      name  = name
      vm_id = vm.vm_id
      addresses = [
        for address in concat([vm.ip_address, vm.ipv6_address], vm.extra_networks[*].ip_address, vm.extra_networks[*].ipv6_address) :
        address if vm.cloud_init
      ]
    }],
    [for name, ct in var.lxc_workloads : {
      name      = name
      vm_id     = ct.vm_id
      addresses = concat([ct.ip_address, ct.ipv6_address], ct.extra_networks[*].ip_address, ct.extra_networks[*].ipv6_address)
    }],
  )

  # The guests that use each VMID. A guest without vm_id uses the one that Proxmox assigned.
  names_without_vm_id = [for guest in local.guests : guest.name if guest.vm_id == null]
  vm_id_claims = {
    for claim in concat(
      [for guest in local.guests : { vm_id = tostring(guest.vm_id), by = guest.name } if guest.vm_id != null],
      [for node, vm_id in local.template_vm_ids : { vm_id = tostring(vm_id), by = "the template on ${node}" }],
      [for vm_id in local.own_vm_ids : { vm_id = vm_id, by = local.live_guests[vm_id][0].name } if contains(local.names_without_vm_id, local.live_guests[vm_id][0].name)],
    ) : claim.vm_id => claim.by...
  }

  repeated_vm_ids = [for vm_id, names in local.vm_id_claims : "${vm_id} (${join(", ", names)})" if length(names) > 1]
  foreign_vm_ids = [
    for vm_id in setsubtract(setintersection(keys(local.vm_id_claims), keys(local.live_guests)), concat(local.own_vm_ids, local.adopted_vm_ids)) :
    "${vm_id} (wanted by ${local.vm_id_claims[vm_id][0]}, held by ${local.live_guests[vm_id][0].name} on ${local.live_guests[vm_id][0].node_name})"
  ]

  static_addresses = flatten([
    for guest in local.guests : [for address in compact(guest.addresses) : { address = address, by = guest.name } if !contains(["dhcp", "auto", "manual"], address)]
  ])
  malformed_addresses = [for claim in local.static_addresses : "${claim.address} (${claim.by})" if !can(cidrhost(claim.address, 0))]

  # The guests that use each address. cidrhost normalizes IPv6 addresses.
  address_claims = {
    for claim in concat(local.static_addresses, [for purpose, address in var.reserved_addresses : { address = address, by = "reserved for ${purpose}" }]) :
    try(cidrhost("${split("/", claim.address)[0]}/${strcontains(claim.address, ":") ? 128 : 32}", 0), claim.address) => claim.by...
  }
  repeated_addresses = [for address, names in local.address_claims : "${address} (${join(", ", names)})" if length(names) > 1]

  vms_without_template        = [for name, vm_id in local.vm_existing_templates : name if vm_id == null && var.template == null]
  containers_without_template = [for name, container in var.lxc_workloads : name if container.template_file_id == null && var.lxc_template == null && var.lxc_template_file_id == null]
  vms_with_high_balloon       = [for name, vm in var.workloads : name if vm.balloon_minimum > vm.memory]
  vms_without_address         = [for name, vm in var.workloads : name if vm.cloud_init && vm.ip_address == null && vm.ipv6_address == null]
}

resource "terraform_data" "id_guard" {
  lifecycle {
    precondition {
      condition     = length(local.repeated_vm_ids) == 0
      error_message = "A VMID is used more than once: ${join("; ", local.repeated_vm_ids)}. Give each guest its own vm_id, and each template its own in template.node_vm_ids."
    }

    precondition {
      condition     = length(local.foreign_vm_ids) == 0
      error_message = "A VMID belongs to a guest without the tags ${join(" and ", local.owner_tags)}: ${join("; ", local.foreign_vm_ids)}. Choose a free VMID (for a template, in template.vm_id or template.node_vm_ids), adopt that guest with an import block, or, if it is this root's own, give it those tags."
    }

    precondition {
      condition     = length(local.repeated_addresses) == 0
      error_message = "An address is used more than once: ${join("; ", local.repeated_addresses)}. Give each guest its own."
    }

    precondition {
      condition     = length(local.malformed_addresses) == 0
      error_message = "An address is not in CIDR form: ${join("; ", local.malformed_addresses)}. Write it with its prefix, as in 10.0.0.11/24, or write dhcp."
    }

    precondition {
      condition     = var.template == null || var.vm_clone_template_id == null
      error_message = "Both template and vm_clone_template_id are set. Keep one: the first builds a template, the second clones an existing one."
    }

    precondition {
      condition     = length(local.vms_without_template) == 0
      error_message = "There is no template for ${join(", ", local.vms_without_template)}. Set template or vm_clone_template_id."
    }

    precondition {
      condition     = var.lxc_template == null || var.lxc_template_file_id == null
      error_message = "Both lxc_template and lxc_template_file_id are set. Keep one: the first downloads a template, the second names an existing one."
    }

    precondition {
      condition     = length(local.containers_without_template) == 0
      error_message = "There is no container template for ${join(", ", local.containers_without_template)}. Set lxc_template or lxc_template_file_id."
    }

    precondition {
      condition     = !var.use_cloud_config || var.proxmox_ssh != null
      error_message = "use_cloud_config needs proxmox_ssh, because the snippet is copied to the nodes over SSH. Set proxmox_ssh, or turn use_cloud_config off."
    }

    precondition {
      condition     = length(local.vms_with_high_balloon) == 0
      error_message = "balloon_minimum is above memory for ${join(", ", local.vms_with_high_balloon)}. Lower it, or raise memory."
    }

    precondition {
      condition     = length(local.vms_without_address) == 0
      error_message = "Cloud-init has no address for ${join(", ", local.vms_without_address)}. Set ip_address to an address with its prefix or to dhcp, or set cloud_init to false."
    }
  }
}
