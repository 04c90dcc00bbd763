# A setting that is null falls back to the provider's PROXMOX_VE_* environment variable.
provider "proxmox" {
  endpoint  = var.proxmox_endpoint
  api_token = var.proxmox_api_token
  insecure  = var.proxmox_insecure

  # The API cannot store a snippet, so the provider copies it to the node over SSH.
  dynamic "ssh" {
    for_each = var.proxmox_ssh == null ? [] : [var.proxmox_ssh]

    content {
      username    = ssh.value.username
      agent       = coalesce(ssh.value.agent, ssh.value.private_key_file == null)
      private_key = ssh.value.private_key_file == null ? null : file(pathexpand(ssh.value.private_key_file))

      dynamic "node" {
        for_each = ssh.value.nodes

        content {
          name    = node.key
          address = node.value.address
          port    = node.value.port
        }
      }
    }
  }
}
