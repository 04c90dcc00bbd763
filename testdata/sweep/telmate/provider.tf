provider "proxmox" {
  pm_api_url          = "{endpoint}api2/json"
  pm_api_token_id     = "{token_id}"
  pm_api_token_secret = "{token_secret}"
  pm_tls_insecure     = true
  pm_parallel         = 100
}
