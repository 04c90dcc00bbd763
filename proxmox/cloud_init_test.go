package proxmox

import (
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func TestCloudInitIsReadThroughTheAgent(t *testing.T) {
	vm := sim.NewVM(101, "web-01", "pve1")
	bare := sim.NewVM(102, "bare", "pve1")
	bare.Config = model.GuestConfig{"agent": "1"}
	cluster := startCluster(t, vm, bare)
	client := connect(t, cluster.Connection())
	for _, test := range []struct {
		vmid   int
		faults sim.Faults
		want   model.CloudInitState
	}{
		{101, sim.Faults{}, model.CloudInitDone},
		{101, sim.Faults{CloudInitFor: 1 << 62}, model.CloudInitRunning},
		{101, sim.Faults{CloudInitErrors: map[int]string{101: "runcmd"}}, model.CloudInitFailed},
		{101, sim.Faults{AllAgents: sim.AgentRefusing}, model.CloudInitUnreadable},
		{101, sim.Faults{PVE8: true, MissingPrivileges: []string{"VM.Monitor"}}, model.CloudInitUnreadable},
		{101, sim.Faults{AllAgents: sim.AgentSilent}, ""},
		{102, sim.Faults{}, model.CloudInitAbsent},
	} {
		cluster.SetFaults(test.faults)
		got, err := client.CloudInit(t.Context(), running(test.vmid, "pve1"))
		if got.State != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%d with %+v: got %+v, %v, want %q", test.vmid, test.faults, got, err, test.want)
		}
	}
}
