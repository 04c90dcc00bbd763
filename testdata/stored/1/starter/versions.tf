terraform {
  # "removed" blocks, which release a guest without destroying it, need 1.7.
  required_version = ">= 1.7"

  required_providers {
    proxmox = {
      source  = "bpg/proxmox"
      version = "~> 0.111"
    }
  }
}

locals {
  # The version of this layout: its variables and its resource addresses.
  starter_format = 1
}
