# The vendor-data snippet. Cloud-init merges it with the account and network settings that
# Proxmox generates, which a user-data snippet would replace.

locals {
  snippet_name = "${local.prefix}-vendor-data.yaml"

  # Built by hand, because the file's own id is unknown whenever its text changes,
  # and an unknown id makes the provider recreate the VM.
  snippet_id = "${var.snippet_datastore}:snippets/${local.snippet_name}"

  # Proxmox reads the snippet at every start of a VM that was created with it. So the
  # files follow proxmox_ssh, and stay when use_cloud_config is turned off.
  snippet_nodes = var.proxmox_ssh == null ? [] : distinct(concat(
    [var.proxmox_node],
    contains(var.shared_datastores, var.snippet_datastore) ? [] : values(local.vm_nodes),
  ))

  vendor_data = merge(
    {
      package_update = true
      packages       = distinct(concat(["qemu-guest-agent"], var.cloud_config.packages))
      runcmd         = concat(["systemctl enable --now qemu-guest-agent"], var.cloud_config.runcmd)

      # A new name, address or DNS server makes cloud-init run again, and by default it then replaces the SSH host keys.
      # This is written after the first boot has made the VM's own keys, so that clones never share their template's.
      write_files = [{
        path    = "/etc/cloud/cloud.cfg.d/99-keep-host-keys.cfg"
        content = "ssh_deletekeys: false\n"
        defer   = true
      }]
    },
    var.cloud_config.timezone == null ? {} : { timezone = var.cloud_config.timezone },
  )
}

resource "proxmox_virtual_environment_file" "vendor_data" {
  for_each = toset(local.snippet_nodes)

  node_name    = each.key
  datastore_id = var.snippet_datastore
  content_type = "snippets"

  source_raw {
    file_name = local.snippet_name
    data      = "#cloud-config\n${yamlencode(local.vendor_data)}"
  }

  depends_on = [terraform_data.id_guard]
}
