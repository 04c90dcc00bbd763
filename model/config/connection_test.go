package config

import (
	"fmt"
	"testing"

	"pvefleet/model"
)

func TestConnectionOfEachFleet(t *testing.T) {
	const token = "deploy@pve!fleet=00000000-0000-0000-0000-000000000000"
	for fleet, want := range map[string]model.Connection{
		"tfvars-list-nested": {Endpoint: "https://198.51.100.2:8006", Token: token, Insecure: true},
		"module-per-vm":      {Endpoint: "https://pve.example.com:8006/", Token: token},
		"telmate-map":        {Endpoint: "https://203.0.113.5:8006/api2/json", Token: token, Insecure: true},
		"yaml-file":          {Endpoint: "https://pve.example.org:8006/", Token: token},
		"resource-per-vm":    {Endpoint: "https://203.0.113.4:8006", Username: "root@pam", Password: "not-a-real-password", Insecure: true},
		"locals-groups":      {},
	} {
		equal(t, fleet, loadFleet(t, fleet).Connection(), want)
	}
	mentions(t, loadFleet(t, "locals-merge-module").Connection().Unreadable, "api_token at main.tf:20", "data.terraform_remote_state.keys")
}

func TestBlockBeatsEnvironment(t *testing.T) {
	connection := tree{"main.tf": `data "vault" "v" {}
	provider "proxmox" {
		endpoint  = "https://block"
		insecure  = false
		api_token = data.vault.v.token
		ssh {
			agent = true
			dynamic "node" {
				for_each = { pve1 = "::1" }
				content {
					name    = node.key
					address = node.value
				}
			}
		}
	}`}.load(t, "PROXMOX_VE_ENDPOINT=https://env", "PROXMOX_VE_INSECURE=true", "PM_VE_API_TOKEN=t", "PROXMOX_VE_SSH_USERNAME=u").Connection()
	equal(t, "ssh", fmt.Sprint(*connection.SSH), "{u true false false map[pve1:[::1]:22]}")
	connection.SSH = nil
	equal(t, "connection", connection, model.Connection{Endpoint: "https://block", Token: "t"})
	environ := []string{"PM_API_URL=https://t", "PM_API_TOKEN_ID=a", "PM_API_TOKEN_SECRET=b"}
	equal(t, "no root", ConnectionFrom(environ), model.Connection{Endpoint: "https://t", Token: "a=b"})
}

func TestMostGuestsChooseTheProvider(t *testing.T) {
	root := tree{
		"main.tf": `provider "proxmox" { endpoint = "https://plain" }
		provider "proxmox" {
			alias    = "lab"
			endpoint = "https://lab"
		}
		module "m" {
			source    = "./m"
			providers = { proxmox.inner = proxmox.lab }
		}
		` + vm("x", ""),
		"m/main.tf": vm("x", "count = 2\nprovider = proxmox.inner"),
	}.load(t)
	equal(t, "endpoint", root.Connection().Endpoint, "https://lab")
	equal(t, "note", root.Findings()[0].Code, "several-endpoints")
}

func TestTwoProvidersCanShareACluster(t *testing.T) {
	root := tree{
		"main.tf": `terraform {
			required_providers {
				proxmox = { source = "bpg/proxmox" }
				old     = { source = "Telmate/proxmox" }
			}
		}
		provider "proxmox" {
			endpoint  = "https://pve:8006/"
			api_token = "tf@pve!new=5eed0000-0000-4000-8000-000000000001"
		}
		provider "old" {
			pm_api_url          = "https://PVE:8006/api2/json"
			pm_api_token_id     = "tf@pve!old"
			pm_api_token_secret = "5eed0000-0000-4000-8000-000000000002"
		}
		module "m" { source = "./m" }
		` + vm("x", ""),
		"m/main.tf": `terraform {
			required_providers {
				proxmox = { source = "telmate/proxmox" }
			}
		}
		resource "proxmox_vm_qemu" "y" { name = "y" }`,
	}.load(t)
	same(t, "logins", root.Logins(), "tf@pve!new", "tf@pve!old")
	equal(t, "findings", len(root.Findings()), 0)
}

func TestBackend(t *testing.T) {
	equal(t, "none", loadFleet(t, "tfvars-map").Backend().Type, "local")
	const backend = "backend \"s3\" {\nendpoints = { s3 = \"http://127.0.0.1\" }\nsecret_key = \"hush-hush\"\n}"
	root := tree{"main.tf": "terraform {\n" + backend + "\n}"}.load(t)
	equal(t, "backend", root.Backend().Type+" "+root.Backend().Settings.Text("endpoints.s3"), "s3 http://127.0.0.1")
	same(t, "secrets", root.Secrets(), "hush-hush")
}
