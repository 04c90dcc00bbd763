# The fields of a guest. Its key in the map is its name, and its identity in the
# state: to change a key and keep the guest, add a "moved" block.

variable "workloads" {
  description = "The virtual machines, by name."
  type = map(object({
    vm_id           = optional(number)                  # Default: the next free one. Changing it recreates the VM
    node_name       = optional(string)                  # Default: proxmox_node. Changing it migrates the VM
    cores           = optional(number, 2)               # Cores of each socket
    sockets         = optional(number, 1)               # CPU sockets
    cpu_type        = optional(string, "x86-64-v2-AES") # "host" is faster, but migrates only between equal CPUs
    memory          = optional(number, 2048)            # MiB
    balloon_minimum = optional(number, 0)               # MiB that ballooning must leave; 0 turns it off
    disk_size       = optional(number, 20)              # GiB; it can grow, never shrink
    disk_datastore  = optional(string)                  # Default: default_datastore
    ip_address      = optional(string)                  # With its prefix, as in 10.0.0.11/24, or dhcp
    gateway         = optional(string)                  # IPv4 gateway
    ipv6_address    = optional(string)                  # With its prefix, or dhcp, or auto
    ipv6_gateway    = optional(string)                  # IPv6 gateway
    bridge          = optional(string)                  # Default: default_bridge
    vlan_id         = optional(number)                  # 1 to 4094
    tags            = optional(list(string), [])        # Added to the root's own tags
    password        = optional(string)                  # Default: ci_password. Affects new VMs only
    agent_enabled   = optional(bool)                    # Default: qemu_agent_enabled
    cloud_init      = optional(bool, true)              # False for a template without cloud-init
    full_clone      = optional(bool, true)              # False makes a linked clone. Affects new VMs only
    template_vm_id  = optional(number)                  # An existing template to clone instead. Affects new VMs only
    started         = optional(bool, true)              # False powers it off
    on_boot         = optional(bool, true)              # Start it with its node
    protection      = optional(bool, false)             # Proxmox refuses to delete it
    stop_on_destroy = optional(bool, false)             # Cut the power on destroy, with no shutdown
    firewall        = optional(bool, false)             # Proxmox's firewall on the network device
    network_model   = optional(string, "virtio")        # Or e1000, e1000e, rtl8139, vmxnet3
    bios            = optional(string, "seabios")       # ovmf for a UEFI template
    disk_interface  = optional(string, "scsi0")         # The slot of the template's system disk
    inherit_disks   = optional(bool, false)             # Keep the template's disks and ignore disk_size. Do not change it later
    # Data disks. Removing one detaches it from the VM.
    extra_disks = optional(list(object({
      interface = string           # A free slot, such as scsi1
      size      = number           # GiB
      datastore = optional(string) # Default: that of the system disk
    })), [])
    # More network devices, from net1 on. Removing one renumbers the devices after it.
    extra_networks = optional(list(object({
      bridge       = optional(string)      # Default: default_bridge
      vlan_id      = optional(number)      # 1 to 4094
      ip_address   = optional(string)      # With its prefix, or dhcp. Default: none
      gateway      = optional(string)      # Only if the first device has none
      ipv6_address = optional(string)      # With its prefix, or dhcp, or auto
      ipv6_gateway = optional(string)      # Only if the first device has none
      firewall     = optional(bool, false) # Proxmox's firewall on this device
      model        = optional(string)      # Default: network_model
    })), [])
  }))
  default = {}
}

variable "lxc_workloads" {
  description = "The containers, by name."
  type = map(object({
    vm_id            = optional(number)           # Default: the next free one. Changing it recreates the container
    node_name        = optional(string)           # Default: proxmox_node. Changing it recreates the container
    cores            = optional(number, 1)        # CPU cores
    memory           = optional(number, 512)      # MiB
    swap             = optional(number, 512)      # MiB
    disk_size        = optional(number, 8)        # GiB; it can grow, never shrink
    disk_datastore   = optional(string)           # Default: default_datastore. Changing it recreates the container
    ip_address       = optional(string)           # With its prefix, as in 10.0.0.5/24, or dhcp, which is the default
    gateway          = optional(string)           # IPv4 gateway
    ipv6_address     = optional(string)           # With its prefix, or dhcp, or auto
    ipv6_gateway     = optional(string)           # IPv6 gateway
    bridge           = optional(string)           # Default: default_bridge
    vlan_id          = optional(number)           # 1 to 4094
    tags             = optional(list(string), []) # Added to the root's own tags
    password         = optional(string)           # The root password. Default: ci_password. Affects new containers only
    os_type          = optional(string, "debian") # The template's distribution. Affects new containers only
    template_file_id = optional(string)           # An existing template to use instead. Affects new containers only
    unprivileged     = optional(bool, true)       # Affects new containers only
    nesting          = optional(bool, true)       # For an unprivileged container; recent systemd needs it
    started          = optional(bool, true)       # False shuts it down
    on_boot          = optional(bool, true)       # Start it with its node
    protection       = optional(bool, false)      # Proxmox refuses to delete it
    firewall         = optional(bool, false)      # Proxmox's firewall on the network device
    # Mount points. Adding, resizing or removing one recreates the container.
    extra_disks = optional(list(object({
      path      = string           # Where it is mounted
      size      = number           # GiB
      datastore = optional(string) # Default: that of the root volume
    })), [])
    # More network devices, from eth1 on. Removing one renumbers the devices after it.
    extra_networks = optional(list(object({
      bridge       = optional(string)      # Default: default_bridge
      vlan_id      = optional(number)      # 1 to 4094
      ip_address   = optional(string)      # With its prefix, or dhcp. Default: none
      gateway      = optional(string)      # Only if the first device has none
      ipv6_address = optional(string)      # With its prefix, or dhcp, or auto
      ipv6_gateway = optional(string)      # Only if the first device has none
      firewall     = optional(bool, false) # Proxmox's firewall on this device
    })), [])
  }))
  default = {}
}
