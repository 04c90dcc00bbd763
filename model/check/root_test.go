package check

import (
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
	if findings := Root(root, stateOf(vm("web-01", 1)), nil); summary(findings) != "blocker address-reserved, blocker disk-shrink" || len(findings) != 2 {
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
