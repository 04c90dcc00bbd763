package e2e

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"
	"time"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func TestDoctorFindsWhyAGuestIsNotUp(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.run("doctor", "web-01", "--read-only").ok().says("ok Cloud-init done", "web-01 is up at 10.0.0.11")
	l.run("doctor", "nobody").exits(1).says(`no guest is called "nobody"`)

	l.cluster.Edit(102, func(g *sim.Guest) { g.Running, g.Config["net0"] = false, "virtio=BC:24:11:00:00:66,bridge=vmbr7" })
	must(t, l.cluster.PowerAs("admin@pve", 102, "start"))
	l.run("doctor", "web-02").exits(3).says("failed Last task start by admin@pve", "bridge 'vmbr7' does not exist", "Fix:")

	// A token that may not see the task still finds the cause, a few steps later.
	l.cluster.SetFaults(sim.Faults{MissingPrivileges: []string{"Sys.Audit"}})
	l.run("doctor", "web-02").exits(3).says("Last task cannot tell: needs Sys.Audit on /nodes/pve2")
	report := decode[struct {
		VMID   int
		Cause  model.Finding
		Checks []struct{ Name, Status string }
	}](l.run("doctor", "web-02", "--json").exits(3))
	if report.VMID != 102 || report.Cause.Code != "bridge-missing" || report.Checks[len(report.Checks)-1].Status != "failed" {
		t.Errorf("got %+v", report)
	}
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("it wrote to the cluster: %v", writes)
	}
}

func TestApplyFollowsCloudInitWhereItMay(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	l.cluster.SetFaults(sim.Faults{CloudInitFor: time.Hour, CloudInitErrors: map[int]string{121: "runcmd failed"}})
	l.run("set", "db-01", "cores=6").ok()
	apply := startTerminal(t, l.command("apply", "--yes", "--allow-downtime"), 120, 50).expect("10.0.0.21 → waiting for cloud-init")
	l.cluster.ChangeFaults(func(f *sim.Faults) { f.CloudInitFor = 0 })
	if apply.expect("10.0.0.21 → cloud-init failed", "runcmd failed", "pvefleet doctor db-01").wait() != 0 {
		t.Errorf("the apply itself did not fail:\n%s", apply.screen())
	}

	l.cluster.SetFaults(sim.Faults{
		CloudInitFor: time.Hour, MissingPrivileges: []string{"VM.GuestAgent.FileRead", "VM.GuestAgent.Unrestricted"},
	})
	l.run("set", "db-01", "cores=4").ok()
	if output := l.run("apply", "--yes", "--allow-downtime").ok().says("10.0.0.21").output(); strings.Contains(output, "cloud-init") {
		t.Errorf("it speaks of what it may not read:\n%s", output)
	}
}

func TestTheBugReportNamesNothing(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	vm, container := sim.NewVM(47111, "zebra-payroll", "pve2"), sim.NewContainer(47112, "okapi-ledger", "pve3")
	vm.Pool, vm.Config["tags"], vm.Config["description"] = "narwhal", "tapir", "wombat"
	vm.Config["cicustom"], vm.Config["ciuser"], vm.Config["cipassword"] = "user=nfs:snippets/axolotl.yaml", "quokka", "ocelot-pw"
	l.cluster.Add(vm, container)
	l.cluster.AddBackup(47111, "nfs", time.Now())
	l.cluster.SetFaults(sim.Faults{
		OfflineNodes: []string{"pve3"}, UnreadableStorages: []string{"local"}, MissingPrivileges: []string{"Sys.Audit"},
		OddRecords:      []json.RawMessage{[]byte(`"pangolin"`), []byte(`{"type": "gecko", "capybara": {"192.0.2.77": ["ibex"]}}`)},
		AgentReplies:    map[int]json.RawMessage{101: []byte(`{"result": {"lemur.example.invalid": "198.51.100.7"}}`)},
		CloudInitErrors: map[int]string{47111: "dugong"},
	})
	endpoint, err := url.Parse(l.cluster.Endpoint())
	must(t, err)
	private := append(strings.Fields(`zebra okapi narwhal tapir wombat axolotl quokka ocelot pangolin gecko capybara ibex lemur dugong
		4711 192.0.2 198.51 10.0.0 10.20. bc:24 pve1 pve2 pve3 ceph nfs local-lvm vmbr web-0 db-01 proxy-01 legacy shop terraform@ !fleet`),
		sim.TokenSecret, endpoint.Hostname(), endpoint.Port(), l.dir, l.home)
	namesNothing := func(r result) result {
		t.Helper()
		for _, word := range private {
			if strings.Contains(strings.ToLower(r.stdout), strings.ToLower(word)) {
				t.Errorf("%s: the report holds %q:\n%s", r.line, word, r.stdout)
			}
		}
		return r
	}

	namesNothing(l.run("doctor", "zebra-payroll", "--report", "--read-only").ok()).says(
		"Proxmox VE 9.0.3", "Provider bpg/proxmox 0.", "Login API token", "failed Nodes node-down", "failed Cloud-init cloud-init-failed",
		"GET /cluster/status (2 calls): 403 needs Sys.Audit", "500 is not online",
		"Replies that could not be read GET /cluster/resources", "{data: [string|{", "{result: [{", "|{*: string}")
	report := decode[struct{ Calls []model.Call }](namesNothing(l.run("doctor", "--report", "--json").ok()))
	if len(report.Calls) < 10 {
		t.Errorf("the report has only these calls: %+v", report.Calls)
	}

	l.cluster.SetFaults(sim.Faults{Unauthorized: true})
	namesNothing(l.run("doctor", "--report").ok()).says("GET /version (1 call): 401", "credentials-rejected")
	l.cluster.SetFaults(sim.Faults{Outage: true})
	l.write("zebra.tf", "okapi = = narwhal")
	namesNothing(l.run("doctor", "--report", "--offline").ok()).says("unreadable-root")
}
