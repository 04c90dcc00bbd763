package adopting

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/impact"
)

// The impacts are those that bpg 0.111.1 planned after such imports.
func TestTheFirstApplyResetsWhatTheResourceLeavesOut(t *testing.T) {
	dir := t.TempDir()
	err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(`resource "proxmox_virtual_environment_vm" "vm" {
  name      = "a"
  node_name = "pve1"
  cpu { cores = 1 }
  initialization { datastore_id = "local-lvm" }
}
resource "proxmox_virtual_environment_container" "ct" {
  node_name = "pve1"
  initialization { hostname = "a" }
}
`), 0o600)
	root, loadErr := config.Load(config.Options{Dir: dir})
	if err != nil || loadErr != nil {
		t.Fatal(err, loadErr)
	}
	guests := map[model.Kind]model.Guest{}
	for _, guest := range root.Guests() {
		guests[guest.Kind] = guest
	}
	plain := map[model.Kind]model.GuestConfig{
		model.KindVM:  {"name": "a", "onboot": "1", "ide2": "local-lvm:vm-101-cloudinit,media=cdrom"},
		model.KindLXC: {"hostname": "a", "onboot": "1", "console": "1"},
	}
	for _, c := range []struct {
		kind          model.Kind
		option, value string
		want          impact.Impact
	}{
		{model.KindVM, "cores", "1", impact.None},
		{model.KindVM, "description", "By hand", impact.Update},
		{model.KindVM, "agent", "1", impact.Restart},
		{model.KindVM, "cpu", "host", impact.Restart},
		{model.KindVM, "numa", "1", impact.Restart},
		{model.KindVM, "serial0", "socket", impact.Restart},
		{model.KindLXC, "unprivileged", "0", impact.None},
		{model.KindLXC, "unprivileged", "1", impact.Recreate},
	} {
		live := maps.Clone(plain[c.kind])
		live[c.option] = c.value
		got := firstApply(guests[c.kind], model.LiveGuest{VMID: 101, Kind: c.kind, Node: "pve1", Status: "running"}, surveyOf(live))
		if got.Impact != c.want {
			t.Errorf("with %s=%s, got %s for %+v, want %s", c.option, c.value, got.Impact, got.Differences, c.want)
		}
	}
}
