package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
)

type fakeCluster struct{ asked []string }

func (f *fakeCluster) NodeVersion(_ context.Context, node string) (string, error) {
	f.asked = append(f.asked, node)
	return "9.0.3", nil
}

func (f *fakeCluster) NodeHistory(context.Context, string) ([]model.Sample, error) {
	samples := make([]model.Sample, 70)
	for i := range samples {
		samples[i] = model.Sample{Measured: true, CPU: float64(i%14) / 50, Memory: 0.4 + float64(i)/300}
	}
	return samples, nil
}

func (f *fakeCluster) Bridges(context.Context, string) ([]string, error) {
	return []string{"vmbr0"}, nil
}

func lab() event.Fleet {
	snapshot := model.Snapshot{At: time.Now(), Nodes: []model.Node{
		{Name: "pve1", Status: "online", Uptime: 61 * 24 * time.Hour, CPU: 0.21, Cores: 32, MemoryUsed: 81 * model.GiB,
			Memory: 128 * model.GiB},
		{Name: "pve2", Status: "online", Uptime: 3 * time.Hour, CPU: 0.04, Cores: 16, MemoryUsed: 20 * model.GiB, Memory: 64 * model.GiB},
		{Name: "pve3", Status: "offline"},
	}}
	for _, node := range slices.Backward(snapshot.Nodes) {
		ceph := model.Storage{Name: "ceph", Node: node.Name, Type: "rbd", Shared: true}
		local := model.Storage{Name: "local-lvm", Node: node.Name, Type: "lvmthin"}
		if node.Online() {
			ceph.Active, ceph.Used, ceph.Total = true, 2*model.TiB, 8*model.TiB
			local.Active, local.Used, local.Total = true, 512*model.GiB, model.TiB
		}
		snapshot.Storages = append(snapshot.Storages, ceph, local)
	}
	for i := range 60 {
		guest := model.LiveGuest{VMID: 100 + i, Name: fmt.Sprintf("app-%02d", i), Node: snapshot.Nodes[i%3].Name, Status: "running",
			Cores: 2, Memory: 4 * model.GiB}
		if guest.NodeDown = guest.Node == "pve3"; guest.NodeDown {
			guest.Status = "unknown"
		} else if i%10 == 0 {
			guest.Status = "stopped"
		}
		snapshot.Guests = append(snapshot.Guests, guest)
	}
	return event.Fleet{Live: watching.View{Snapshot: snapshot,
		Cluster: &model.ClusterStatus{Name: "lab", Quorate: true, NodeIPs: map[string]string{"pve1": "10.0.0.2"}}}}
}

func open(t *testing.T, cluster *fakeCluster) *kittest.Driver {
	return kittest.Drive(t, newScreen(func() (reader, error) { return cluster, nil }))
}

func TestShowsNodesAndCountsSharedStorageOnce(t *testing.T) {
	d := open(t, &fakeCluster{}).Send(lab()).Send(kit.Shown{}).Golden("nodes").Expect("storage 3T of 10T", "72 of 48 cores")
	d.Press("j").Expect("overcommitted").Press("j").Golden("node-offline").Press("enter")
	if !slices.Contains(d.Sent, tea.Msg(event.FilterFleet{Query: "node:pve3"})) {
		t.Errorf("sent %v", d.Sent)
	}
	d.Press("i").Golden("storage")
}

func TestAsksOnlyLiveNodesAndOnlyInView(t *testing.T) {
	cluster := &fakeCluster{}
	d := open(t, cluster).Send(lab()).Send(lab())
	if len(cluster.asked) > 0 {
		t.Errorf("asked %v while hidden", cluster.asked)
	}
	d.Expect("pve1").Send(lab()).Expect("9.0.3").Send(lab()).Send(kit.Shown{})
	if !slices.Equal(cluster.asked, []string{"pve1", "pve2"}) {
		t.Errorf("asked %v", cluster.asked)
	}
}

func TestSaysWhyFiguresAreMissing(t *testing.T) {
	d := open(t, &fakeCluster{}).Expect("Reading the cluster")
	d.Send(event.Fleet{Live: watching.View{Err: errors.New("the VPN is down")}}).Expect("the VPN is down")
	blind := watching.View{Snapshot: model.Snapshot{At: time.Now(), Nodes: []model.Node{{Name: "pve1", Status: "online"}}},
		Permissions: model.Permissions{}}
	d.Send(event.Fleet{Live: blind}).Expect("quorum needs Sys.Audit", "Sys.Audit on /nodes/pve1")
	split := lab()
	split.Live.Cluster.Quorate = false
	d.Send(split).Expect("NO QUORUM")
	split.Live.Stale = true
	d.Send(split).Expect("quorum unknown", "? online")
}

func TestStaleDataShowsNothingAsUp(t *testing.T) {
	fleet := lab()
	fleet.Live.Stale, fleet.Live.Err = true, model.ErrUnreachable
	if screen := kittest.Drive(t, newScreen(nil)).Send(fleet).Screen(160, 45); strings.Contains(screen, "●") {
		t.Errorf("got\n%s", screen)
	}
}

func TestANodeIsDrainedOnlyWhenNoGuestRunsOnIt(t *testing.T) {
	for running, status := range map[int]string{0: "● drained", 3: "● draining"} {
		r := row{Node: model.Node{Status: "online"}, away: 2, running: running}
		if got, note := statusCell(r).Text, r.drainNote(); got != status || strings.Contains(note, "here: 3 guests") != (running > 0) {
			t.Errorf("with %d running: %s, %s", running, got, note)
		}
	}
}
