package watching

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

// simulate returns a simulated cluster, and the real client on it.
func simulate(t testing.TB, options sim.Options, connection func(*sim.Cluster) model.Connection) (*sim.Cluster, *proxmox.Client) {
	t.Helper()
	cluster, err := sim.Start(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	client, err := proxmox.New(connection(cluster))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return cluster, client
}

func TestTheMonitorComesThroughEachFault(t *testing.T) {
	cluster, client := simulate(t, sim.Options{Guests: 6}, func(c *sim.Cluster) model.Connection {
		return model.Connection{
			Endpoint: c.NodeEndpoint("pve1"), Failover: c.NodeEndpoint("pve2"), Insecure: true, Username: sim.Username, Password: sim.Password,
		}
	})
	w, all := watch(t, monitorOf(client)), span(500, 6)
	w.Prioritize(all)
	w.Track([]int{500})
	recorded := &model.State{Guests: []model.RecordedGuest{{Spec: model.Spec{VMID: 500}}}}
	sync := func(v View) model.Sync {
		return model.Join(model.Views{State: recorded, Snapshot: &v.Snapshot, Permissions: v.Permissions})[0].Sync
	}
	healthy := func(v View) bool {
		return v.Err == nil && len(v.Snapshot.Guests) == 6 && len(withoutAddress(v, all)) == 0
	}
	unseen := func(v View) bool {
		if v.Err == nil && sync(v) == model.Missing {
			t.Error("a guest that exists is called missing")
		}
		return v.Permissions != nil && sync(v) == model.Unseen
	}
	w.until(t, "every address", healthy)
	for _, c := range []struct {
		name   string
		faults sim.Faults
		shows  func(View) bool
	}{
		{"stale data in an outage", sim.Faults{Outage: true}, func(v View) bool {
			return v.Stale && errors.Is(v.Err, model.ErrUnreachable) && v.Addresses[500].IP != ""
		}},
		{"a dead node, seen from another", sim.Faults{OfflineNodes: []string{"pve1"}}, func(v View) bool {
			guest, _ := v.Snapshot.Guest(500)
			return v.Err == nil && guest.Status == "unknown" && guest.Name == "legacy-01" && v.Addresses[500].State == model.AddressNodeOffline &&
				v.Addresses[501].IP != "" && strings.Contains(cluster.NodeEndpoint("pve2"), v.Endpoint)
		}},
		{"a login that sees nothing", sim.Faults{NoPrivileges: true}, unseen},
		{"one hidden guest", sim.Faults{HiddenGuests: []int{500}}, unseen},
		{"odd records", sim.Faults{OddRecords: []json.RawMessage{
			[]byte(`{"type":"lxc","vmid":"900","node":"pve1","maxcpu":{},"status":7}`), []byte(`"x"`),
		}}, func(v View) bool {
			return len(v.Snapshot.Guests) == 7 && len(withoutAddress(v, all)) == 0
		}},
		{"a halt", sim.Faults{Unauthorized: true}, func(v View) bool { return v.Halted && v.Stale }},
	} {
		cluster.SetFaults(c.faults)
		w.Refresh()
		w.until(t, c.name, c.shows)
		cluster.SetFaults(sim.Faults{})
		w.until(t, "recovery from "+c.name, func(v View) bool {
			w.Refresh()
			return healthy(v)
		})
		cluster.ExpireTickets()
	}
	if writes := slices.Compact(cluster.Writes()); len(writes) != 1 || !strings.HasSuffix(writes[0], "/access/ticket") {
		t.Errorf("wrote %v", writes)
	}
}

// shopDirectory has the root's web-01 (101) and db (102), beside strangers with awkward names and settings.
func shopDirectory(t *testing.T) *Directory {
	cluster, client := simulate(t, sim.Options{}, (*sim.Cluster).Connection)
	guest := func(vmid int, name string, settings ...string) {
		vm := sim.NewVM(vmid, name, "pve1")
		for pair := range slices.Chunk(settings, 2) {
			vm.Config[pair[0]] = pair[1]
		}
		cluster.Add(vm)
	}
	guest(101, "web-01", "ciuser", "debian", "tags", "role-web;v1.2", "ipconfig0", "ip=10.0.0.11/24,ip6=2001:db8::11/64")
	guest(102, "shop-db", "agent", "0", "ipconfig0", "ip=10.0.0.12/24")
	guest(500, "web-01", "ipconfig0", "ip=10.0.0.50/24")
	guest(501, "{{ 7 * 7 }}", "ciuser", "{{ 7 * 7 }}", "tags", "{{x}};ok", "ipconfig0", "ip=10.0.0.51/24")
	guest(502, "localhost", "ciuser", "a\n  ProxyCommand x", "ipconfig0", "ip=10.0.0.52/24")
	guest(503, "twin", "agent", "0", "ipconfig0", "ip=dhcp")
	guest(504, "twin", "template", "1")
	declare := func(key, name string, vmid int) model.Guest {
		spec := model.Spec{Kind: model.KindVM, Name: name, VMID: vmid, Started: true}
		return model.Guest{Resource: model.Resource{Address: `vm.app["` + key + `"]`}, Key: key, Spec: spec}
	}
	web, db := declare("web", "web-01", 0), declare("db", "shop-db", 102)
	state := &model.State{Guests: []model.RecordedGuest{
		{Resource: web.Resource, Spec: model.Spec{VMID: 101}}, {Resource: db.Resource, Spec: db.Spec},
	}}
	return NewDirectory(client, func(context.Context) Written {
		return Written{
			Views: model.Views{Declared: []model.Guest{web, db, declare("new", "new-01", 500)}, State: state}, HasRoot: true,
			Reserved: map[string]string{"kubernetes_api": "10.0.0.9", "odd": "{{ 7 * 7 }}"},
		}
	})
}

func TestGuestsAreFoundByAnyOfTheirNames(t *testing.T) {
	directory := shopDirectory(t)
	for name, want := range map[string]Login{
		"web-01":        {IP: "10.0.0.11", User: "debian"},
		"WEB-01\t":      {IP: "10.0.0.11", User: "debian"},
		`vm.app["web"]`: {IP: "10.0.0.11", User: "debian"},
		"db":            {IP: "10.0.0.12", Assumed: true},
		"500":           {IP: "10.0.0.50"},
	} {
		if got, err := directory.Login(t.Context(), name, ""); got != want || err != nil {
			t.Errorf("%q: got %+v, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{
		"twin": "name one of 503, 504", "503": "agent is off", "new": "not created yet", "501": "not a plain user name", "": "no guest is called",
	} {
		if _, err := directory.Login(t.Context(), name, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", name, err)
		}
	}
	targets, err := directory.Targets(t.Context(), nil)
	// The VMID that new-01 declares is a stranger's, whose address must not be taken for its own.
	if err != nil || len(targets) != 3 || targets[0].VMID != 101 || targets[2].VMID != 0 {
		t.Errorf("got %+v, %v", targets, err)
	}
}

func TestNoAddressIsAssumedWhereASnippetSetsUpTheNetwork(t *testing.T) {
	config := model.GuestConfig{"net0": "bridge=vmbr0", "ipconfig0": "ip=10.0.0.12/24", "cicustom": "network=local:snippets/net.yaml"}
	running := model.Member{Live: &model.LiveGuest{Status: "running"}}
	if ip, _, err := Reach(running, config, model.Address{State: model.AddressAgentOff}); err == nil {
		t.Errorf("got %s", ip)
	}
}

func TestANewGuestIsFoundBeforeTheListNamesIt(t *testing.T) {
	cluster, client := simulate(t, sim.Options{}, (*sim.Cluster).Connection)
	cluster.Add(sim.NewVM(101, "web-01", "pve1"))
	directory := NewDirectory(nameless{client}, func(context.Context) Written { return Written{} })
	if targets, err := directory.Targets(t.Context(), []string{"web-01"}); err != nil || targets[0].VMID != 101 {
		t.Errorf("got %+v, %v", targets, err)
	}
	if overview, err := directory.Census(t.Context()); err != nil || overview.Members[0].Name() != "web-01" {
		t.Errorf("got %+v, %v", overview, err)
	}
}

func TestACensusReadsTheStoppedGuestsThatAreManaged(t *testing.T) {
	cluster, client := simulate(t, sim.Options{}, (*sim.Cluster).Connection)
	state := &model.State{}
	for _, guest := range []sim.Guest{sim.NewVM(101, "vm", "pve1"), sim.NewContainer(102, "ct", "pve2"), sim.NewVM(103, "other", "pve1")} {
		guest.Running = false
		if cluster.Add(guest); guest.VMID != 103 {
			state.Guests = append(state.Guests, model.RecordedGuest{Resource: model.Resource{Address: guest.Name()}, Spec: guest.Spec()})
		}
	}
	written := func(context.Context) Written { return Written{Views: model.Views{State: state}} }
	overview, err := NewDirectory(client, written).Census(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if overview.Configs[101] == nil || overview.Configs[102] == nil || cluster.Requests("/103/config") > 0 {
		t.Errorf("read %v", overview.Configs)
	}
}

// nameless lists every guest as the cluster does until its first statistics arrive.
type nameless struct{ *proxmox.Client }

func (n nameless) Snapshot(ctx context.Context) (model.Snapshot, error) {
	snapshot, err := n.Client.Snapshot(ctx)
	for i := range snapshot.Guests {
		snapshot.Guests[i].Name = ""
	}
	return snapshot, err
}

func (n nameless) Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	survey, err := n.Client.Survey(ctx, request)
	if err == nil {
		survey.Snapshot, err = n.Snapshot(ctx)
	}
	return survey, err
}

func TestAQuestionThatFailedIsNotCalledUnasked(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/resources") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		_, _ = w.Write([]byte(`{"data":[{"type":"qemu","vmid":101,"name":"web","node":"a","status":"running"}]}`))
	}))
	t.Cleanup(server.Close)
	client, err := proxmox.New(model.Connection{Endpoint: server.URL, Insecure: true, Token: sim.Token})
	if err != nil {
		t.Fatal(err)
	}
	failed := func(a model.Address) bool { return a.String() == "query failed" && strings.Contains(a.Why(), "502") }
	if survey, err := client.Survey(t.Context(), model.SurveyRequest{AllAddresses: true}); err != nil || !failed(survey.Addresses[101]) {
		t.Errorf("got %+v, %v", survey, err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	if progress, _ := NewWaiter(client).Wait(ctx, []Target{{VMID: 101}}, func(Progress) { stop() }); !failed(progress[0].Address) {
		t.Errorf("got %+v", progress)
	}
	w := watch(t, monitorOf(client))
	w.Prioritize([]int{101})
	w.until(t, "the failure", func(v View) bool { return failed(v.Addresses[101]) })
}
