package capacity

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

// lab is three nodes of 64G, each with a local datastore of 100G, and one shared datastore of 1000G.
type lab struct {
	survey model.Survey
	views  model.Views
}

func newLab() *lab {
	l := &lab{views: model.Views{State: &model.State{}, AllDeclared: true}}
	l.survey.Bridges, l.survey.Configs = map[string][]string{}, map[int]model.GuestConfig{}
	for _, name := range []string{"pve1", "pve2", "pve3"} {
		l.survey.Nodes = append(l.survey.Nodes, model.Node{Name: name, Status: "online", Cores: 16, Memory: 64 * model.GiB})
		l.survey.Bridges[name] = []string{"vmbr0"}
		l.survey.Storages = append(l.survey.Storages,
			model.Storage{Name: "lvm", Node: name, Active: true, Total: 100 * model.GiB},
			model.Storage{Name: "ceph", Node: name, Active: true, Shared: true, Total: 1000 * model.GiB})
	}
	return l
}

func spec(name, node string, gigabytes int) model.Spec {
	return model.Spec{Kind: model.KindVM, Name: name, Node: node, MemoryMB: gigabytes << 10, Cores: 2, Started: true}
}

func (l *lab) live(s model.Spec) int {
	vmid := 100 + len(l.survey.Guests)
	l.survey.Guests = append(l.survey.Guests, model.LiveGuest{
		VMID: vmid, Kind: s.Kind, Name: s.Name, Node: s.Node, Status: "running", Memory: model.Size(s.MemoryMB) * model.MiB,
	})
	return vmid
}

// applied adds guests to all three views. Each is a resource of its own, whose address is its name.
func (l *lab) applied(specs ...model.Spec) *lab {
	for _, s := range specs {
		s.VMID = l.live(s)
		resource := model.Resource{Address: "vm." + s.Name, Type: model.TypeVM}
		l.views.Declared = append(l.views.Declared, model.Guest{Resource: resource, Spec: s})
		l.views.State.Guests = append(l.views.State.Guests, model.RecordedGuest{Resource: resource, Spec: s})
	}
	return l
}

func (l *lab) cluster() *Cluster {
	l.views.Snapshot = &l.survey.Snapshot
	return Of(&l.survey, model.Join(l.views))
}

func TestFreeMemoryCountsWhatIsGivenAndPending(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*lab)
		want   model.Size
	}{
		"given, not used":  {func(l *lab) { l.survey.Nodes[0].MemoryUsed = 9 * model.GiB }, 40},
		"used beyond that": {func(l *lab) { l.survey.Nodes[0].MemoryUsed = 30 * model.GiB }, 34},
		"grown":            {func(l *lab) { l.views.Declared[0].MemoryMB = 32 << 10 }, 24},
		"moved":            {func(l *lab) { l.views.Declared[0].Node = "pve2" }, 56},
		"move is ignored": {func(l *lab) {
			l.views.Declared[0].Node, l.views.Declared[0].IgnoreChanges = "pve2", []string{"all"}
		}, 40},
		"removed":            {func(l *lab) { l.views.Declared = nil }, 56},
		"turned off":         {func(l *lab) { l.views.Declared[0].Started = false }, 56},
		"stopped by hand":    {func(l *lab) { l.survey.Guests[0].Status = "stopped" }, 40},
		"unmanaged, stopped": {func(l *lab) { l.survey.Guests[1].Status = "stopped" }, 48},
		"no state":           {func(l *lab) { l.views.State = nil }, 40},
		"to create": {func(l *lab) {
			l.views.Declared = append(l.views.Declared, model.Guest{Resource: model.Resource{Address: "vm.new"}, Spec: spec("new", "pve1", 48)})
		}, -8},
	} {
		l := newLab().applied(spec("db", "pve1", 16))
		l.live(spec("legacy", "pve1", 8))
		test.change(l)
		if free, known := l.cluster().Free("pve1"); free != test.want*model.GiB || !known {
			t.Errorf("%s: %s free, want %dG", name, free, test.want)
		}
	}
}

func TestFitSaysWhatLimitsANode(t *testing.T) {
	l := newLab().applied(spec("db", "pve2", 40))
	l.survey.Bridges["pve1"] = []string{"vmbr0", "dmz"}
	l.survey.Storages = append(l.survey.Storages, model.Storage{Name: "fast", Node: "pve1", Active: true, Total: model.TiB})
	for want, change := range map[string]func(*Guest){
		"3 it has 24G of memory free":                    func(*Guest) {},
		"0 it has 24G of memory free, and 32G is needed": func(g *Guest) { g.MemoryMB = 32 << 10 },
		"0 it has 16 cores, and 24 are needed":           func(g *Guest) { g.Cores, g.Sockets = 12, 2 },
		"0 it has no bridge dmz":                         func(g *Guest) { g.NICs = []model.NIC{{Bridge: "dmz"}} },
		"0 it has no datastore fast":                     func(g *Guest) { g.Disks = []model.Disk{{Datastore: "fast"}} },
		"2 it has 1000G free on ceph":                    func(g *Guest) { g.Disks = []model.Disk{{Datastore: AnyDatastore, SizeGB: 400}} },
		"0 hostpci0 is passed through from pve1":         func(g *Guest) { g.Node, g.Devices = "pve1", []string{"hostpci0"} },
		"0 it has 100G free on lvm, and 120G is needed": func(g *Guest) {
			g.Disks = []model.Disk{{Datastore: "lvm", SizeGB: 60}, {Datastore: "lvm", SizeGB: 60}}
		},
	} {
		guest := Guest{Spec: spec("new", "", 8)}
		change(&guest)
		if fit := l.cluster().Fit(guest, "pve2"); fmt.Sprint(fit.Count, " ", fit.Reason) != want {
			t.Errorf("got %+v, want %s", fit, want)
		}
	}
}

func TestASharedDatastoreIsFilledOnce(t *testing.T) {
	guest := Guest{Spec: spec("new", "", 1)}
	guest.Disks = []model.Disk{{Datastore: "ceph", SizeGB: 400}}
	if got := newLab().cluster().Add(guest, guest, guest); !slices.Equal(got, []string{"pve1", "pve2", ""}) {
		t.Errorf("got %q", got)
	}
}

func TestSpreadKeepsAGroupApartAndPacksWhenItMust(t *testing.T) {
	others := []string{"pve2", "pve3"}
	c := newLab().applied(spec("web-1", "pve1", 4), spec("web-2", "pve2", 4), spec("db", "pve1", 8), spec("big", "pve3", 40)).cluster()
	if got := c.Spread([]string{"vm.web-1", "vm.db"}, others); !slices.Equal(got, []string{"pve3", "pve2"}) {
		t.Errorf("got %q", got)
	}
	tight := newLab().applied(spec("a", "pve1", 16), spec("b", "pve1", 12),
		spec("c", "pve1", 12), spec("x", "pve2", 40), spec("y", "pve3", 48))
	if got := tight.cluster().Spread([]string{"vm.a", "vm.b", "vm.c"}, others); !slices.Equal(got, []string{"pve3", "pve2", "pve2"}) {
		t.Errorf("got %q", got)
	}
}

func TestLossesGoByWholeGuests(t *testing.T) {
	l := newLab().applied(spec("db", "pve1", 40), spec("a", "pve2", 30), spec("gpu", "pve3", 30))
	l.survey.Configs[102] = model.GuestConfig{"hostpci0": "0000:01:00", "usb0": "spice"}
	losses, known := l.cluster().Losses()
	if !known || losses[0].Shortfall() != "no room for db (40G)" ||
		losses[1].Shortfall() != "" || !slices.Equal(losses[2].Tied, []string{"gpu"}) {
		t.Errorf("got %+v", losses)
	}
	l.survey.Nodes[1].Memory = 0
	if _, known := l.cluster().Losses(); known {
		t.Error("a node without figures was judged")
	}
}

func TestRisksAreOnlyThoseThatAChangeBrings(t *testing.T) {
	l := newLab().applied(spec("web-1", "pve1", 20), spec("web-2", "pve2", 20), spec("x", "pve3", 30))
	before := l.cluster()
	l.views.Declared[1].Node, l.views.Declared[2].MemoryMB = "pve1", 50<<10
	l.views.Declared = append(l.views.Declared, model.Guest{Resource: model.Resource{Address: "vm.y"}, Spec: spec("y", "pve2", 30)})
	var got []string
	for _, finding := range Risks(before, l.cluster()) {
		got = append(got, finding.Message)
	}
	want := "the cluster could no longer lose any one node: without pve3 there is no room for x (50G)\n" +
		"all 2 running guests named web-* would be on pve1 (web-1, web-2), and go down with it"
	if strings.Join(got, "\n") != want {
		t.Errorf("got %q", got)
	}
	if again := Risks(l.cluster(), l.cluster()); len(again) > 0 {
		t.Errorf("what was so before is told again: %v", again)
	}
}
