# Addresses are the declared ones, without their prefix. One that DHCP assigns is null:
# "pvefleet wait --json" reports it once the guest has it.

output "vms" {
  description = "The VMID, node and declared addresses of each VM."
  value = {
    for name, vm in var.workloads : name => {
      vm_id        = try(proxmox_virtual_environment_vm.workload[name].vm_id, null)
      node_name    = local.vm_nodes[name]
      ip_address   = vm.cloud_init ? try(regex("^(.+)/", vm.ip_address)[0], null) : null
      ipv6_address = vm.cloud_init ? try(regex("^(.+)/", vm.ipv6_address)[0], null) : null
    }
  }
}

output "containers" {
  description = "The VMID, node and declared addresses of each container."
  value = {
    for name, container in var.lxc_workloads : name => {
      vm_id        = try(proxmox_virtual_environment_container.workload[name].vm_id, null)
      node_name    = local.container_nodes[name]
      ip_address   = try(regex("^(.+)/", container.ip_address)[0], null)
      ipv6_address = try(regex("^(.+)/", container.ipv6_address)[0], null)
    }
  }
}
