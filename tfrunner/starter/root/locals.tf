locals {
  # The prefix of each file that this root stores, so that two roots never share one.
  prefix = lower("${var.project}-${var.environment}")

  # A guest belongs to this root if it has both tags.
  owner_tags = [lower("environment-${var.environment}"), lower("project-${var.project}")]
  base_tags  = concat(local.owner_tags, ["managed_by-terraform"])

  vm_nodes        = { for name, vm in var.workloads : name => coalesce(vm.node_name, var.proxmox_node) }
  container_nodes = { for name, container in var.lxc_workloads : name => coalesce(container.node_name, var.proxmox_node) }

  has_dns = length(var.nameservers) > 0 || var.search_domain != null
}
