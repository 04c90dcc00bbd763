package check

import (
	"errors"
	"slices"
	"testing"

	"pvefleet/model"
)

func TestNamesContinueThePattern(t *testing.T) {
	for like, want := range map[string]string{
		"web-01": "web-03", "web-09": "web-10", "db99": "db100", "k8s-master": "k8s-master-2", "k8s-1-gpu": "k8s-2-gpu",
		"app1.dc2.example": "app2.dc2.example", "mail.example.org": "mail-2.example.org", "r1-n7": "r1-n8", "7": "8",
	} {
		allocator := NewAllocator(Fleet{Guests: []model.Guest{vm("WEB-02", 2)}}, nil, nil)
		if got := allocator.NextName(like); got != want {
			t.Errorf("after %s: got %s, want %s", like, got, want)
		}
	}
	got := NewAllocator(Fleet{Guests: []model.Guest{vm("web-04", 4)}}, nil, nil).Names("web-03", 3)
	if !slices.Equal(got, []string{"web-03", "web-05", "web-06"}) {
		t.Errorf("got %v", got)
	}
}

func TestVMIDsAreFreeEverywhere(t *testing.T) {
	survey := cluster(func(s *model.Survey) { s.TakenVMIDs = map[int]bool{504: true, 503: false} })
	allocator := NewAllocator(Fleet{Guests: []model.Guest{vm("a", 403)}}, stateOf(vm("b", 405)), survey)
	got := []int{allocator.VMID(499), allocator.VMID(499), allocator.VMID(0), allocator.VMID(maxVMID)}
	if !slices.Equal(got, []int{506, 507, 100, 102}) {
		t.Errorf("got %v", got)
	}
}

func TestAddressesSkipWhatIsTaken(t *testing.T) {
	var reserved Reserved
	for _, text := range []string{"10.0.0.53/24", "10.0.0.54 - 10.0.0.55", "10.0.0.56/30", "fd00::/65"} {
		run, ok := parseReservation("test", text)
		if !ok {
			t.Fatalf("cannot read %s", text)
		}
		reserved = append(reserved, run)
	}
	fleet := Fleet{Guests: []model.Guest{vm("a", 1, "initialization.0.dns.0.servers.0=10.0.0.2")}, Reserved: reserved}
	for like, want := range map[string]string{
		"10.0.0.49/24": "10.0.0.60/24", "10.0.0.254/24": "10.0.0.3/24", "10.0.0.10": "10.0.0.12", "10.9.0.4/32": "10.9.0.5/32",
		"dhcp": "dhcp", "fd00::9/64": "fd00::8000:0:0:0/64",
	} {
		if got, err := NewAllocator(fleet, nil, cluster()).Address(like); got != want || err != nil {
			t.Errorf("after %s: got %s, %v, want %s", like, got, err, want)
		}
	}
	if got, err := NewAllocator(fleet, nil, nil).Address("10.0.0.2/30"); !errors.Is(err, model.ErrRefused) {
		t.Errorf("a full subnet gave %q, %v", got, err)
	}
}

func TestNodesSpreadWhereThereIsRoom(t *testing.T) {
	web := vm("web-01", 1)
	for name, test := range map[string]struct {
		change func(*model.Survey)
		want   []string
	}{
		"even":      {func(*model.Survey) {}, []string{"pve2", "pve3", "pve1"}},
		"offline":   {func(s *model.Survey) { s.Nodes[1].Status = "offline" }, []string{"pve3", "pve1", "pve3"}},
		"no bridge": {func(s *model.Survey) { s.Bridges["pve2"] = nil }, []string{"pve3", "pve1", "pve3"}},
		"full": {func(s *model.Survey) {
			s.Nodes[0].MemoryUsed, s.Nodes[1].MemoryUsed, s.Nodes[2].MemoryUsed = 63*model.GiB, 63*model.GiB, 55*model.GiB
		}, []string{"pve3", "pve3", ""}},
	} {
		allocator := NewAllocator(Fleet{Guests: []model.Guest{web}}, nil, cluster(test.change))
		var got []string
		for range 3 {
			node, _ := allocator.Node(web.Spec)
			got = append(got, node)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
