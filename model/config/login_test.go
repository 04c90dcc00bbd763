package config

import "testing"

func TestLoginsAreThoseThatTheProviderUses(t *testing.T) {
	const environment = "PROXMOX_VE_API_TOKEN=me@pve!own=secret"
	for arguments, want := range map[string]string{
		`api_token = "tf@pve!fleet=secret"`: "tf@pve!fleet",
		`api_token = data.vault.v.token`:    "",
		`username = "root@pam"`:             "me@pve!own",
		"pm_api_url = \"https://a\"\npm_user = \"tf@pve\"\npm_password = data.vault.v.password":             "tf@pve",
		"pm_api_url = \"https://a\"\npm_api_token_id = \"tf@pve!t\"\npm_api_token_secret = data.vault.v.id": "tf@pve!t",
	} {
		root := tree{"main.tf": "data \"vault\" \"v\" {}\nprovider \"proxmox\" {\n" + arguments + "\n}"}.load(t, environment)
		same(t, arguments, root.Logins(), want)
	}
	same(t, "ticket", tree{"main.tf": `provider "proxmox" { auth_ticket = "PVE:ann@pve:6A864D51::x" }`}.load(t).Logins(), "ann@pve")

	block := func(alias, endpoint, user string) string {
		return "provider \"proxmox\" {\n" + alias + "\nendpoint = \"" + endpoint + "\"\nusername = \"" + user + "\"\n}\n"
	}
	root := tree{"main.tf": block("", "https://a", "tf@pve") + block(`alias = "root"`, "https://a", "root@pam") +
		block(`alias = "far"`, "https://b", "far@pve") +
		vm("a", "") + vm("b", "") + vm("c", "provider = proxmox.root") + vm("d", "provider = proxmox.far")}.load(t)
	same(t, "several blocks", root.Logins(), "root@pam", "tf@pve")
}
