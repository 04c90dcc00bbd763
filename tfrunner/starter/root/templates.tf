# The sources of new guests: the VM template with its cloud image, and the container template.

locals {
  template_datastore = coalesce(try(var.template.disk_datastore, null), var.default_datastore)
  template_is_shared = contains(var.shared_datastores, local.template_datastore)
  image_is_shared    = contains(var.shared_datastores, try(var.template.image_datastore, ""))

  # A template on local storage can be cloned only where it is, so each node that needs one has its own.
  template_nodes = var.template == null ? [] : distinct(concat(
    [var.proxmox_node],
    local.template_is_shared ? [] : keys(var.template.node_vm_ids),
    local.template_is_shared ? [] : [for name, vm in var.workloads : local.vm_nodes[name] if vm.template_vm_id == null],
  ))

  # A node that node_vm_ids leaves out gets a VMID from its name, within 999 of template.vm_id.
  # A position in a list would shift when a node comes or goes, and rebuild the other templates.
  template_vm_ids = {
    for node in local.template_nodes : node => lookup(
      var.template.node_vm_ids,
      node,
      node == var.proxmox_node ? var.template.vm_id : var.template.vm_id + 100 + parseint(substr(sha256(node), 0, 6), 16) % 900,
    )
  }

  lxc_template_is_shared = contains(var.shared_datastores, try(var.lxc_template.datastore, ""))
  lxc_template_nodes = var.lxc_template == null ? [] : distinct([
    for name, container in var.lxc_workloads : local.lxc_template_is_shared ? var.proxmox_node : local.container_nodes[name]
    if container.template_file_id == null
  ])
}

resource "proxmox_download_file" "image" {
  for_each = toset([for node in local.template_nodes : local.image_is_shared ? var.proxmox_node : node])

  node_name    = each.key
  datastore_id = var.template.image_datastore
  content_type = "import"
  url          = var.template.image_url
  # Proxmox refuses to import a file named .img, and cloud images with that name are qcow2 inside.
  file_name = replace(coalesce(var.template.image_file_name, "${local.prefix}-${basename(split("?", var.template.image_url)[0])}"), "/\\.img$/", ".qcow2")

  checksum           = var.template.checksum
  checksum_algorithm = var.template.checksum == null ? null : var.template.checksum_algorithm

  # A "latest" URL changes upstream every few weeks. That alone must not change the plan.
  overwrite = false

  depends_on = [terraform_data.id_guard]
}

resource "proxmox_virtual_environment_vm" "template" {
  for_each = local.template_vm_ids

  name      = "${coalesce(var.template.name, "${replace(local.prefix, "/[_.]/", "-")}-template")}${each.key == var.proxmox_node ? "" : "-${each.key}"}"
  node_name = each.key
  vm_id     = each.value
  tags      = sort(local.base_tags)
  template  = true
  started   = false
  on_boot   = false

  disk {
    interface    = "scsi0"
    datastore_id = local.template_datastore
    size         = var.template.disk_size
    import_from  = proxmox_download_file.image[local.image_is_shared ? var.proxmox_node : each.key].id
  }

  operating_system {
    type = "l26"
  }

  # Cloud images write their console to a serial port, and Debian's can panic without one.
  serial_device {
    device = "socket"
  }

  lifecycle {
    replace_triggered_by = [terraform_data.template_source]
  }
}

# The provider imports an image only while it creates a template, and cannot resize or move
# a template's disk. So a change to any of these builds the templates again. Clones stay as they are.
resource "terraform_data" "template_source" {
  triggers_replace = var.template == null ? null : [var.template.image_url, var.template.checksum, tostring(var.template.disk_size), local.template_datastore]
}

resource "proxmox_download_file" "lxc_template" {
  for_each = toset(local.lxc_template_nodes)

  node_name    = each.key
  datastore_id = var.lxc_template.datastore
  content_type = "vztmpl"
  url          = var.lxc_template.url
  file_name    = coalesce(var.lxc_template.file_name, "${local.prefix}-${basename(split("?", var.lxc_template.url)[0])}")
  overwrite    = false

  depends_on = [terraform_data.id_guard]
}
