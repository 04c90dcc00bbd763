package config

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestDiscover(t *testing.T) {
	guest := vm("x", "name = var.name") + "variable \"name\" {}\n"
	dir := tree{
		"infra/live/main.tf":                   "module \"m\" { source = \"../shared\" }",
		"infra/shared/main.tf":                 guest,
		"infra/modules/unused/main.tf":         guest,
		"infra/dns/main.tf":                    `resource "dns_record" "a" {}`,
		"infra/broken/main.tf":                 `provider "proxmox" {`,
		"infra/live/.terraform/modules/m/a.tf": guest,
		"lab/main.tofu":                        guest,
		"lab/terraform.tfvars":                 "",
		"lab/backend.tfvars":                   `bucket = "b"`,
		"lab/envs/a/terraform.tfvars":          `name = "a"`,
		"lab/b.tfvars.json":                    `{"name": "b"}`,
		"envs/c.tfvars":                        `name = "c"`,
	}.write(t)
	sites := Discover(dir)
	equal(t, "sites", fmt.Sprint(sites), "[{infra/broken []} {infra/live []} {lab [../envs/c.tfvars b.tfvars.json envs/a/terraform.tfvars]}]")
	lab, choices := filepath.Join(dir, "lab"), sites[2].VarFiles
	equal(t, "without", mustLoad(t, Options{Dir: lab}).LacksVarFile(choices), true)
	equal(t, "with", mustLoad(t, Options{Dir: lab, VarFiles: choices[:1]}).LacksVarFile(choices), false)
}
