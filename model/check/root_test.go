package check

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
)

func TestRootFollowsMovesAndReservations(t *testing.T) {
	dir := t.TempDir()
	source := `
variable "reserved_addresses" { default = { api = "10.0.0.50", none = null } }
variable "dns_server" { default = "10.0.0.51" }
resource "proxmox_virtual_environment_vm" "this" {
  for_each = { shop-01 = 50, dns = 51 }
  name     = each.key
  disk {
    interface = "scsi0"
    size      = 10
  }
  initialization {
    ip_config {
      ipv4 { address = "10.0.0.${each.value}/24" }
    }
  }
}
moved {
  from = proxmox_virtual_environment_vm.this["web-01"]
  to   = proxmox_virtual_environment_vm.this["shop-01"]
}
`
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	root, err := config.Load(config.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	findings := Root(root, stateOf(vm("web-01", 1)), nil)
	if summary(findings) != "blocker address-reserved, blocker disk-shrink" || len(findings) != 2 {
		t.Errorf("got %+v", findings)
	}
}

func TestExampleFleetsHaveNoBlocker(t *testing.T) {
	expectations, _ := filepath.Glob("../../testdata/fleets/*/expected.json")
	if len(expectations) == 0 {
		t.Fatal("no example fleets")
	}
	for _, expectation := range expectations {
		options := config.Options{Dir: filepath.Dir(expectation)}
		if files, _ := filepath.Glob(filepath.Join(options.Dir, "envs/*.tfvars")); len(files) > 0 {
			options.VarFiles = []string{"envs/" + filepath.Base(files[0])}
		}
		root, err := config.Load(options)
		if err != nil {
			t.Fatal(err)
		}
		if findings := FleetOf(root).Check(nil, nil); model.HasBlocker(findings) {
			t.Errorf("%s: %+v", options.Dir, findings)
		}
	}
}

func TestWhatOnlyLooksLikeAClashIsNoBlocker(t *testing.T) {
	guest := func(name, address, more string) string {
		const format = "resource \"proxmox_virtual_environment_vm\" %q {\n%s\ninitialization {\nip_config {\nipv4 { address = %q }\n}\n}\n}\n"
		return fmt.Sprintf(format, name, more, address)
	}
	const clusters = `
provider "proxmox" { endpoint = "https://a.example.invalid" }
provider "proxmox" {
  alias    = "b"
  endpoint = "https://b.example.invalid"
}
`
	for name, source := range map[string]string{
		"the holder of a virtual address": "variable \"lb_vip\" { default = \"10.0.0.50\" }\n" + guest("lb", "${var.lb_vip}/24", ""),
		"the subnet of a virtual address": "variable \"vip_subnet\" { default = \"10.0.0.0/24\" }\n" + guest("web", "10.0.0.5/24", ""),
		"one VMID on two clusters":        clusters + guest("a", "dhcp", "vm_id = 100") + guest("b", "dhcp", "vm_id = 100\nprovider = proxmox.b"),
	} {
		root, err := config.Load(config.Options{Dir: t.TempDir(), Overlay: map[string][]byte{"main.tf": []byte(source)}})
		if err != nil {
			t.Fatal(err)
		}
		if findings := Root(root, nil, nil); model.HasBlocker(findings) {
			t.Errorf("%s: %v", name, findings)
		}
	}
}

func TestTwoUploadsOfOneFile(t *testing.T) {
	const source = `resource "proxmox_virtual_environment_file" "a" {
  for_each     = toset(["a", "b"])
  node_name    = %s
  datastore_id = "local"
  source_raw {
    file_name = %s
    data      = %s
  }
}`
	for want, settings := range map[string][][3]string{
		"blocker duplicate-file": {{`"pve1"`, `"user.yml"`, "each.key"}},
		"warning duplicate-file": {{`"pve1"`, `"user.yml"`, `"x"`}, {`"pve1"`, `"user.yml"`, "timestamp()"}},
		"":                       {{"each.key", `"user.yml"`, "each.key"}, {`"pve1"`, "each.key", `"x"`}, {`"pve1"`, "uuid()", `"x"`}},
	} {
		for _, s := range settings {
			overlay := map[string][]byte{"main.tf": fmt.Appendf(nil, source, s[0], s[1], s[2])}
			root, err := config.Load(config.Options{Dir: t.TempDir(), Overlay: overlay})
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(Root(root, nil, nil)); got != want {
				t.Errorf("%v: got %q, want %q", s, got, want)
			}
		}
	}
}
