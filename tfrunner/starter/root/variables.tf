# Settings of the whole root. The guests' own fields are in variables_guests.tf.

# The cluster

variable "proxmox_endpoint" {
  description = "The API's URL, such as https://pve1.example.com:8006/. If null, PROXMOX_VE_ENDPOINT is used."
  type        = string
  default     = null
}

variable "proxmox_api_token" {
  description = "The API token, as user@realm!name=secret. Keep it in secrets.auto.tfvars, or leave it null and set PROXMOX_VE_API_TOKEN."
  type        = string
  default     = null
  sensitive   = true
}

variable "proxmox_insecure" {
  description = "Accept any TLS certificate. If null, PROXMOX_VE_INSECURE is used. By default the certificate is verified."
  type        = bool
  default     = null
}

variable "proxmox_node" {
  description = "The default node for guests. Changing it migrates those VMs and recreates those containers."
  type        = string
}

variable "proxmox_ssh" {
  description = "How the provider logs in to the nodes to store the cloud config. Keep it for as long as any VM was created with use_cloud_config: without it the snippet is deleted, and those VMs cannot start."
  type = object({
    username         = optional(string, "root") # root, or a user with passwordless sudo
    private_key_file = optional(string)         # Path of a key that has no passphrase
    agent            = optional(bool)           # Use ssh-agent; the default when no key file is given
    # By node name. For a node that is not listed, the provider gets the address from the API.
    nodes = optional(map(object({
      address = string
      port    = optional(number, 22)
    })), {})
  })
  default = null
}

# Ownership

variable "environment" {
  description = "Tags every guest environment-<value>. Together with project, it identifies this root's guests, so do not change it later."
  type        = string
  default     = "dev"

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9_.-]*$", var.environment))
    error_message = "The environment becomes part of a tag: use letters, digits, '_', '.' and '-'."
  }
}

variable "project" {
  description = "Tags every guest project-<value>. Together with environment, it identifies this root's guests, so do not change it later."
  type        = string
  default     = "cloud"

  validation {
    condition     = can(regex("^[A-Za-z0-9][A-Za-z0-9_.-]*$", var.project))
    error_message = "The project becomes part of a tag: use letters, digits, '_', '.' and '-'."
  }
}

# Storage and network

variable "default_datastore" {
  description = "The default datastore for disks. Changing it moves those VMs' disks and recreates those containers."
  type        = string
  default     = "local-lvm"
}

variable "shared_datastores" {
  description = "Datastores that all nodes share. A template, image or snippet on one of them is stored once, not on each node."
  type        = list(string)
  default     = []
}

variable "default_bridge" {
  description = "The default bridge for guests."
  type        = string
  default     = "vmbr0"
}

variable "nameservers" {
  description = "The guests' DNS servers. If empty, the node's are used. Changing it restarts the guests."
  type        = list(string)
  default     = []
}

variable "search_domain" {
  description = "The guests' DNS search domain. If null, the node's is used. Changing it restarts the guests."
  type        = string
  default     = null
}

variable "reserved_addresses" {
  description = "Addresses that guests must not use, by purpose, without a prefix. The Kubernetes playbooks read their virtual address from kubernetes_api."
  type        = map(string)
  default     = {}

  validation {
    condition     = alltrue([for address in values(var.reserved_addresses) : can(cidrhost("${address}/32", 0))])
    error_message = "Write each reserved address without a prefix, such as 10.0.0.50."
  }
}

# Templates

variable "template" {
  description = "Builds the VM template from a cloud image. Set this or vm_clone_template_id. A change affects new VMs only."
  type = object({
    name               = optional(string)          # Default: <project>-<environment>-template
    vm_id              = optional(number, 9000)    # The VMID of the template on proxmox_node
    node_vm_ids        = optional(map(number), {}) # Other nodes that always keep a template, with its VMID
    image_url          = string                    # A cloud image in qcow2 or raw format
    image_file_name    = optional(string)          # Default: from the URL; .img is stored as .qcow2
    image_datastore    = optional(string, "local") # Needs the content type "import"
    disk_datastore     = optional(string)          # Default: default_datastore
    disk_size          = optional(number, 8)       # GiB; no clone's disk can be smaller
    checksum           = optional(string)          # The image's checksum, checked after the download
    checksum_algorithm = optional(string, "sha256")
  })
  default = null
}

variable "vm_clone_template_id" {
  description = "The VMID of an existing template to clone, on any node. Set this or template. A change affects new VMs only."
  type        = number
  default     = null
}

variable "lxc_template" {
  description = "Downloads the container template to the nodes that have containers. Set this or lxc_template_file_id. A change affects new containers only."
  type = object({
    url       = string
    file_name = optional(string)          # Default: from the URL
    datastore = optional(string, "local") # Needs the content type "vztmpl"
  })
  default = null
}

variable "lxc_template_file_id" {
  description = "An existing container template, such as local:vztmpl/debian-12-standard_12.12-1_amd64.tar.zst. Set this or lxc_template."
  type        = string
  default     = null
}

# Cloud-init. Changes here do not affect existing guests.

variable "ci_user" {
  description = "The account that cloud-init creates in a VM. Affects new VMs only. Containers have only root."
  type        = string
  default     = "ops"
}

variable "ci_password" {
  description = "The password of ci_user, and of root in containers. Affects new guests only: change an existing one with passwd in the guest."
  type        = string
  default     = null
  sensitive   = true
}

variable "ssh_public_keys" {
  description = "Keys that may log in. Affects new guests only. Removing a key here does not revoke it: delete it from authorized_keys in each guest."
  type        = list(string)
  default     = []
}

variable "qemu_agent_enabled" {
  description = "Whether Proxmox talks to each VM's guest agent. Null means on wherever the cloud config installs the agent. Changing it restarts the VMs."
  type        = bool
  default     = null
}

variable "use_cloud_config" {
  description = "Give VMs a vendor-data snippet that installs the guest agent and applies cloud_config. Needs proxmox_ssh. Affects new VMs only."
  type        = bool
  default     = false
}

variable "snippet_datastore" {
  description = "Where the snippet is stored; needs the content type \"snippets\". Do not change it later: existing VMs keep pointing at the old datastore."
  type        = string
  default     = "local"
}

variable "cloud_config" {
  description = "What a VM does at its first boot, with use_cloud_config. It runs again after the VM gets a new name, address or DNS server."
  type = object({
    timezone = optional(string)           # Such as Europe/Berlin
    packages = optional(list(string), []) # Installed along with the guest agent
    runcmd   = optional(list(string), []) # Shell commands, run as root
  })
  default = {}
}
