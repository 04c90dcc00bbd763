package e2e

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
)

// The same calls must come from the stand-in and from the real provider.
func TestProviderConvergesOnTheSimulator(t *testing.T) {
	t.Parallel()
	l := newLab(t, withUnmanaged(0), withRoot(func(o *starter.Options) {
		o.Datastore, o.FileDatastore, o.Nameservers = "local-lvm", "local", []string{"10.0.0.1"}
	}))
	l.terraform("init").ok()
	l.terraform("apply", "-auto-approve").ok()
	l.terraform("plan", "-detailed-exitcode").ok()

	l.cluster.Add(sim.NewVM(500, "legacy-01", "pve1"), sim.NewContainer(503, "legacy-04", "pve1"))
	l.write("imports.tf", importBlock("vm", "legacy-01", "pve1/500")+importBlock("container", "legacy-04", "pve1/503"))
	l.replace("terraform.tfvars", "\nworkloads = {", "\nworkloads = {\n"+
		`legacy-01 = { vm_id = 500, ip_address = "10.20.0.10/16", gateway = "10.20.0.1" }`)
	l.replace("terraform.tfvars", "lxc_workloads = {", "lxc_workloads = {\n"+
		`legacy-04 = { vm_id = 503, disk_size = 20, memory = 2048, swap = 512, ip_address = "10.20.0.13/16", gateway = "10.20.0.1" }`)
	l.replace("terraform.tfvars", "= 8192", "= 16384")
	l.replace("terraform.tfvars", "= 50\n", "= 60\nextra_disks = [{ interface = \"scsi1\", size = 10 }]\n")
	l.replace("terraform.tfvars", `"pve2"`+"\n", `"pve1"`+"\n")
	l.cluster.ResetCounters()
	l.terraform("apply", "-auto-approve").ok().says("2 imported")
	l.terraform("plan", "-detailed-exitcode").ok()
	calls := map[int][]string{}
	for _, call := range l.cluster.PowerCalls() {
		if call.VMID < 500 {
			calls[call.VMID] = append(calls[call.VMID], call.Action)
		}
	}
	if diff := cmp.Diff(map[int][]string{102: {"migrate"}, 121: {"shutdown", "start"}}, calls); diff != "" {
		t.Errorf("power calls (-want +got):\n%s", diff)
	}
	if db := l.guest(121).Spec(); db.MemoryMB != 16384 || len(db.Disks) != 2 || db.Disks[0].SizeGB != 60 {
		t.Errorf("db-01 is %+v", db)
	}

	l.terraform("destroy", "-auto-approve").ok()
	if guests, files := l.cluster.Guests(), l.cluster.Files(); len(guests)+len(files) > 0 {
		t.Errorf("left behind: %v %v", guests, files)
	}
}

func TestLabBeginsInSync(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.terraform("plan", "-detailed-exitcode").ok()
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("a plan wrote to the cluster: %v", writes)
	}
}

func importBlock(kind, key, id string) string {
	return fmt.Sprintf("import {\n  to = proxmox_virtual_environment_%s.workload[%q]\n  id = %q\n}\n", kind, key, id)
}
