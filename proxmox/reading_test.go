package proxmox

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

func TestAnOddRecordSpoilsOnlyItsOwnRow(t *testing.T) {
	snapshot := must(serveBody(t, `{"data":[
		{"type":"lxc","vmid":"103","node":"a","name":2024,"status":"running","maxcpu":1.5,
			"maxmem":"2.147483648e9","tags":"b, a;c","template":false},
		"stray", null, {"type":"network","id":"network/a/zone"}, {"type":"qemu"}, {"type":"lxc","vmid":103,"node":"a","name":"again"},
		{"type":"qemu","id":"qemu/102","node":"a","name":"x\u001b[2Jy\n","status":["odd"],"cpu":"NaN","mem":{},"uptime":-5},
		{"type":"qemu","vmid":101,"node":"b","name":"db","status":"running","uptime":9,"cpu":0.5,"lock":"backup"},
		{"type":"node","node":"b","status":"offline","level":null}, {"type":"node","node":"a","status":"online"}]}`).Snapshot(t.Context()))
	want := []model.LiveGuest{
		{VMID: 101, Kind: model.KindVM, Name: "db", Node: "b", Status: "unknown", NodeDown: true, Lock: "backup", Tags: []string{}},
		{VMID: 102, Kind: model.KindVM, Name: "xy ", Node: "a", Status: "unknown", Tags: []string{}},
		{
			VMID: 103, Kind: model.KindLXC, Name: "2024", Node: "a", Status: "running", Cores: 1.5, Memory: 2 * model.GiB,
			Tags: []string{"b", "a", "c"},
		},
	}
	if diff := cmp.Diff(want, snapshot.Guests); diff != "" {
		t.Error(diff)
	}
}

func TestSurveyLeavesOutWhatItCannotRead(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "a", "pve1"), sim.NewVM(102, "b", "pve3"), sim.NewVM(103, "hidden", "pve1"),
		sim.NewVM(104, "unasked", "pve2"))
	cluster.PutFile("pve1", "local:snippets/a.yaml", "")
	cluster.SetFaults(sim.Faults{OfflineNodes: []string{"pve3"}, HiddenGuests: []int{103}})
	local := model.Datastore{Node: "pve1", Name: "local"}
	survey := must(connect(t, cluster.Connection()).Survey(t.Context(), model.SurveyRequest{
		Configs: []int{101, 102, 103}, Addresses: []int{101, 102}, ProbeVMIDs: []int{103, 999},
		Volumes: []model.Datastore{local, {Node: "pve1", Name: "absent"}, {Node: "pve3", Name: "local"}},
	}))
	for what, holds := range map[string]bool{
		"version":     survey.Version != "",
		"permissions": survey.Permissions.Allows("/vms/101", "VM.Audit") && !survey.Permissions.Allows("/vms/103", "VM.Audit"),
		"bridges":     len(survey.Bridges) == 2 && slices.Contains(survey.Bridges["pve1"], "vmbr0"),
		"configs":     len(survey.Configs) == 1 && survey.Configs[101]["cores"] == "2",
		"addresses":   len(survey.Addresses) == 2 && survey.Addresses[101].IP != "" && survey.Addresses[102].State == model.AddressNodeOffline,
		"VMIDs":       maps.Equal(survey.TakenVMIDs, map[int]bool{103: true, 999: false}),
		"volumes":     len(survey.Volumes) == 1 && slices.Contains(survey.Volumes[local], "local:snippets/a.yaml"),
		"politeness":  cluster.Requests("/nodes/pve3") == 0 && len(cluster.Writes()) == 0,
	} {
		if !holds {
			t.Errorf("the survey is wrong in its %s", what)
		}
	}
}

func TestReadsTheDetailsOfGuestsAndNodes(t *testing.T) {
	cluster := startCluster(t, sim.NewVM(101, "db", "pve1"))
	if err := cluster.Configure(101, map[string]string{"cores": "4", "cipassword": "hunter2"}); err != nil {
		t.Fatal(err)
	}
	client, guest := connect(t, cluster.Connection()), running(101, "pve1")
	pending := must(client.Pending(t.Context(), guest))
	if !slices.Contains(pending, model.PendingChange{Key: "cores", Current: "2", Next: "4"}) {
		t.Errorf("pending: %+v", pending)
	}
	if password := must(client.Config(t.Context(), guest))["cipassword"]; password != masked {
		t.Errorf("password: %q", password)
	}
	for _, samples := range [][]model.Sample{must(client.History(t.Context(), guest)), must(client.NodeHistory(t.Context(), "pve1"))} {
		if last := samples[len(samples)-1]; !last.Measured || last.Memory <= 0 || last.Memory > 1 {
			t.Errorf("history ends in %+v", last)
		}
	}
	if status := must(client.ClusterStatus(t.Context())); !status.Quorate || status.Name == "" || len(status.NodeIPs) != 3 {
		t.Errorf("status: %+v", status)
	}
	cluster.SetFaults(sim.Faults{OfflineNodes: []string{"pve2", "pve3"}})
	if must(client.ClusterStatus(t.Context())).Quorate || must(client.NodeVersion(t.Context(), "pve1")) == "" {
		t.Error("one node of three has quorum, or no version")
	}
}

func TestTasksAndTheirLogs(t *testing.T) {
	tasks := must(serveBody(t, `{"data":[
		{"upid":"UPID:a:1","node":"a","type":"qmclone","id":9000,"starttime":"100","endtime":130,"status":"clone failed"}, 5,
		{"upid":"UPID:a:2","node":"a","type":"aptupdate","id":"","starttime":200,"status":"RUNNING"}]}`).Tasks(t.Context()))
	want := []model.Task{
		{UPID: "UPID:a:2", Node: "a", Type: "aptupdate", Started: time.Unix(200, 0)},
		{
			UPID: "UPID:a:1", Node: "a", Type: "qmclone", Target: "9000", VMID: 9000, Started: time.Unix(100, 0), Ended: time.Unix(130, 0),
			Status: "clone failed",
		},
	}
	if diff := cmp.Diff(want, tasks); diff != "" || !tasks[0].Running() || !tasks[1].Failed() {
		t.Error(diff)
	}
	lines := must(serveBody(t, `{"data":[{"n":1,"t":"\u001b[31mred"},{"n":2,"t":"TASK OK"}]}`).TaskLog(t.Context(), tasks[1]))
	if !slices.Equal(lines, []string{"red", "TASK OK"}) {
		t.Errorf("got %q", lines)
	}
}

func TestAnEmptyStatusIsNotAQuorum(t *testing.T) {
	if status, err := serveBody(t, `{"data":null}`).ClusterStatus(t.Context()); err == nil {
		t.Errorf("got %+v", status)
	}
}
