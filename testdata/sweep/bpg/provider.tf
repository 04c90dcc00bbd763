provider "proxmox" {
  endpoint  = "{endpoint}"
  api_token = "{token_id}={token_secret}"
  insecure  = true

  ssh {
    username = "root"
    password = "{password}"
    node {
      name    = "pve1"
      address = "127.0.0.1"
      port    = "{pve1_ssh_port}"
    }
    node {
      name    = "pve2"
      address = "127.0.0.1"
      port    = "{pve2_ssh_port}"
    }
  }
}
