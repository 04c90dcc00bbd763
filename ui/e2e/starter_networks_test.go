package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
)

const twoGuests = `
workloads = {
  "db-01" = { vm_id = 121, ip_address = "10.0.0.21/24", gateway = "10.0.0.1", extra_disks = [{ interface = "scsi1", size = 5 }] }
}
lxc_workloads = {
  "proxy-01" = { vm_id = 205, ip_address = "10.0.0.5/24", gateway = "10.0.0.1" }
}
`

// copyTerraformFiles replaces the root's .tf files with those of a folder.
func (l *lab) copyTerraformFiles(from string) {
	l.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(from, "*.tf"))
	if len(paths) == 0 {
		l.t.Fatalf("no files in %s", from)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		must(l.t, err)
		l.write(filepath.Base(path), string(content))
	}
}

func TestAnOlderStarterRootKeepsWorkingAndGainsNetworks(t *testing.T) {
	t.Parallel()
	l := newLab(t, withUnmanaged(0), withRoot(func(o *starter.Options) { o.SSH = nil }))
	l.copyTerraformFiles("../../testdata/stored/1/starter")
	l.write("guests.auto.tfvars", twoGuests)
	l.terraform("init").ok()
	l.run("set", "db-01", "memory=4096").ok()
	l.terraform("apply", "-auto-approve").ok()
	sameAs(t, "db-01's memory", l.guest(121).Config["memory"], "4096")
	l.run("plan").ok()
	l.terraform("plan", "-detailed-exitcode").ok()

	l.copyTerraformFiles("../../tfrunner/starter/root")
	l.terraform("plan", "-detailed-exitcode").ok()

	// The first extra device has no address, so the second one's must not slip into its place.
	for name, address := range map[string]string{"db-01": "10.9.0.21/24", "proxy-01": "10.9.0.5/24"} {
		l.run("set", name, `extra_networks+={bridge="vmbr1"}`, `extra_networks+={vlan_id=30,ip_address="`+address+`"}`,
			`extra_networks+={vlan_id=40}`).ok()
	}
	l.terraform("apply", "-auto-approve").ok()
	l.terraform("plan", "-detailed-exitcode").ok()
	devices := func(guest sim.Guest) (nics []model.NIC) {
		for _, nic := range guest.Spec().NICs[1:] {
			nics = append(nics, model.NIC{Bridge: nic.Bridge, VLAN: nic.VLAN, IPv4: nic.IPv4})
		}
		return nics
	}
	sameAs(t, "db-01's devices", devices(l.guest(121)),
		[]model.NIC{{Bridge: "vmbr1"}, {Bridge: "vmbr0", VLAN: 30, IPv4: "10.9.0.21/24"}, {Bridge: "vmbr0", VLAN: 40}})
	sameAs(t, "proxy-01's devices", devices(l.guest(205)),
		[]model.NIC{{Bridge: "vmbr1", IPv4: "manual"}, {Bridge: "vmbr0", VLAN: 30, IPv4: "10.9.0.5/24"}, {Bridge: "vmbr0", VLAN: 40}})
	if status := l.run("status").ok().stdout; strings.Count(status, "in sync") < 3 {
		t.Errorf("not all are in sync:\n%s", status)
	}

	l.replace("guests.auto.tfvars", "10.9.0.5/24", "10.9.0.21/24")
	if output := l.terraform("plan", "-no-color").output(); !strings.Contains(output, "An address is used more than once") {
		t.Errorf("a repeated address on extra devices passes:\n%s", output)
	}
}
