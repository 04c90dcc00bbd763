package fleet

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

// shop has one guest in each state that the table tells apart. adjust changes the views before they are joined.
func shop(adjust func(*model.Views, *watching.View)) event.Fleet {
	views := model.Views{AllDeclared: true, State: &model.State{}, Permissions: model.Permissions{"/": {"VM.Audit": true}},
		Edits: map[string]string{"vm.db-01": "restart"}}
	live := watching.View{Snapshot: model.Snapshot{At: time.Now()}, Addresses: map[int]model.Address{}}
	for _, g := range []struct {
		name, views, node, status, declared, tags string
		vmid                                      int
		address                                   model.Address
	}{
		{"web-9", "DRL", "pve1", "running", "10.0.0.9/24", "role-web", 109, model.Address{State: model.AddressOK, IP: "10.0.0.9"}},
		{"web-10", "DRL", "pve2", "running", "10.0.0.10/24", "role-web", 110, model.Address{State: model.AddressOK, IP: "10.0.0.77"}},
		{"db-01", "DRL", "pve1", "running", "dhcp", "role-db", 121, model.Address{State: model.AddressAgentSilent}},
		{"cache", "DRL", "pve2", "stopped", "dhcp", "role-cache", 122, model.Address{State: model.AddressStopped}},
		{"new", "D", "pve2", "", "10.0.0.30/24", "role-web", 0, model.Address{}},
		{"old", "RL", "pve3", "unknown", "", "", 130, model.Address{State: model.AddressNodeOffline}},
		{"gone", "DR", "pve1", "", "", "", 131, model.Address{}},
		{"nas", "L", "pve1", "running", "", "", 500, model.Address{State: model.AddressOK, IP: "fd00::5"}},
	} {
		resource := model.Resource{Address: "vm." + g.name, Type: model.TypeVM}
		spec := model.Spec{
			Kind: model.KindVM, Name: g.name, VMID: g.vmid, Node: g.node, Started: true, MemoryMB: 2048,
			Tags: model.SplitTags(g.tags), NICs: []model.NIC{{IPv4: g.declared}},
		}
		if strings.Contains(g.views, "D") {
			views.Declared = append(views.Declared, model.Guest{Resource: resource, Spec: spec})
		}
		if strings.Contains(g.views, "R") {
			views.State.Guests = append(views.State.Guests, model.RecordedGuest{Resource: resource, Spec: spec})
		}
		if strings.Contains(g.views, "L") {
			live.Addresses[g.vmid] = g.address
			live.Snapshot.Guests = append(live.Snapshot.Guests, model.LiveGuest{
				VMID: g.vmid, Kind: model.KindVM, Name: g.name, Node: g.node, Status: g.status, Tags: spec.Tags, Memory: 2 * model.GiB,
				MemoryUsed: model.GiB,
			})
		}
	}
	if adjust != nil {
		adjust(&views, &live)
	}
	views.Snapshot = &live.Snapshot
	return event.Fleet{Live: live, State: views.State, Members: model.Join(views)}
}

func open(t *testing.T, fleet event.Fleet) (*kittest.Driver, *screen) {
	tab := New(session.New(session.Options{}))
	return kittest.Drive(t, tab).Send(fleet), tab.(*screen)
}

func shownNames(s *screen) string {
	var names []string
	for _, r := range s.table.Rows() {
		names = append(names, r.Name())
	}
	return strings.Join(names, " ")
}

func TestEachStateHasItsRow(t *testing.T) {
	d, _ := open(t, shop(func(_ *model.Views, live *watching.View) {
		live.Tasks = []model.Task{{VMID: 121, Node: "pve1", Type: "vzdump"}, {VMID: 130, Node: "pve3", Type: "qmstart"}}
		live.Snapshot.Nodes = []model.Node{{Name: "pve1", Status: "online"}, {Name: "pve3", Status: "offline"}}
	}))
	d.Golden("states").Press("end", "up").Expect("Its address is 10.0.0.77")
}

func TestFilters(t *testing.T) {
	d, tab := open(t, shop(nil))
	for query, want := range map[string]string{
		"WEB":                          "new web-9 web-10",
		"tag:role-web -node:pve2":      "web-9",
		"tag:role":                     "",
		"tag:role-* !status:running":   "cache new",
		"node: pve3,pve2 is:to-create": "new",
		"is:drifted,missing":           "cache gone",
		"is:pending":                   "db-01 new old",
		"is:unmanaged":                 "nas",
		"fd00::":                       "nas",
		"10.0.0.77":                    "web-10",
		"- tag:":                       "cache db-01 gone new old web-9 web-10 nas",
	} {
		if d.Send(event.FilterFleet{Query: query}); shownNames(tab) != want {
			t.Errorf("%q: got %q, want %q", query, shownNames(tab), want)
		}
	}
	d.Send(event.FilterFleet{Query: "node:pve9"}).Expect(`"node:" in this fleet: pve1, pve2, pve3`)
}

func TestWithoutARootOnlyWhatIsShownMatches(t *testing.T) {
	fleet := shop(func(views *model.Views, _ *watching.View) { *views = model.Views{} })
	fleet.RootErr = config.ErrNoRoot
	d, tab := open(t, fleet)
	if d.Send(event.FilterFleet{Query: "state"}); shownNames(tab) != "" {
		t.Errorf("got %q", shownNames(tab))
	}
	if d.Send(event.FilterFleet{Query: "is:unmanaged node:pve1"}); shownNames(tab) != "db-01 nas web-9" {
		t.Errorf("got %q", shownNames(tab))
	}
}

func TestSortsByAnyColumn(t *testing.T) {
	_, tab := open(t, shop(nil))
	for title, want := range map[string]string{
		"ID":      "new web-9 web-10 db-01 cache old gone nas",
		"NODE":    "db-01 gone nas web-9 cache new web-10 old",
		"ADDRESS": "cache db-01 gone old web-9 new web-10 nas",
	} {
		tab.order.column = &columns[slices.IndexFunc(columns, func(c column) bool { return c.Title == title })]
		tab.sortAndFilter()
		if diff := cmp.Diff(want, shownNames(tab)); diff != "" {
			t.Errorf("%s: %s", title, diff)
		}
	}
}

func TestTheSelectionStaysOnItsGuest(t *testing.T) {
	d, tab := open(t, shop(nil))
	d.Press("j")
	for change, adjust := range map[string]func(*model.Views, *watching.View){
		"a guest before it": func(views *model.Views, _ *watching.View) {
			views.Declared = append(views.Declared, model.Guest{Resource: model.Resource{Address: "vm.app"}, Spec: model.Spec{Name: "app"}})
		},
		"no state": func(views *model.Views, _ *watching.View) { *views = model.Views{} },
	} {
		d.Send(shop(adjust))
		if selected, _ := tab.table.Selected(); selected.Name() != "db-01" {
			t.Errorf("%s: the cursor is on %s", change, selected.Name())
		}
	}
}

func TestStaleRowsAreNotShownAsRunning(t *testing.T) {
	d, _ := open(t, shop(func(_ *model.Views, live *watching.View) { live.Stale = true }))
	if screen := d.Screen(160, 45); strings.Contains(screen, "●") || !strings.Contains(screen, "? running") {
		t.Errorf("got\n%s", screen)
	}
}

func TestAnEmptyTableWithNoRootSaysWhy(t *testing.T) {
	connected := func([]int) {}
	for want, fleet := range map[string]event.Fleet{
		"no Terraform files":      {Live: watching.View{Err: model.ErrNoEndpoint}},
		"Reading the cluster":     {Prioritize: connected},
		"connection refused":      {Prioritize: connected, Live: watching.View{Err: errors.New("connection refused")}},
		"checks their privileges": {Prioritize: connected, Live: watching.View{Snapshot: model.Snapshot{At: time.Now()}}},
	} {
		fleet.RootErr = config.ErrNoRoot
		d, _ := open(t, fleet)
		d.Expect(want)
	}
}

func TestAdviceWrapsUnderTheTable(t *testing.T) {
	d, _ := open(t, shop(func(_ *model.Views, live *watching.View) {
		live.Addresses[121] = model.Address{State: model.AddressLinkLocal}
	}))
	d.Press("down").Expect("check DHCP", "and the VLAN.")
}

// With --all-roots, every other key asks for a root when guests of several are marked.
func TestTheKeysThatIgnoreMarks(t *testing.T) {
	_, s := open(t, shop(func(*model.Views, *watching.View) {}))
	var keys []string
	for _, binding := range s.Keys() {
		if binding.IgnoresMarks {
			keys = append(keys, binding.Keys...)
		}
	}
	if got, want := strings.Join(keys, " "), "a c r X v u p L s y t W T ctrl+g w E C"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func bindingNamed(t *testing.T, s *screen, name string) kit.Binding {
	t.Helper()
	keys := s.Keys()
	at := slices.IndexFunc(keys, func(key kit.Binding) bool { return key.Name() == name })
	if at < 0 {
		t.Fatalf("there is no action %q", name)
	}
	return keys[at]
}

func TestMarksNeverFallBackToTheGuestUnderTheCursor(t *testing.T) {
	d, s := open(t, shop(nil))
	d.Press("end", "space", "home")
	for _, name := range []string{"Remove…", "Recreate…"} {
		if bindingNamed(t, s, name).Disabled == "" {
			t.Errorf("%s is on, and only an unmanaged guest is marked", name)
		}
	}
	d.Send(shop(func(_ *model.Views, live *watching.View) {
		live.Snapshot.Guests = slices.DeleteFunc(live.Snapshot.Guests, func(g model.LiveGuest) bool { return g.Name == "nas" })
	}))
	const stop = "Stop (cut the power)"
	for _, name := range []string{stop, "Back up now…", "Accept drift…", "Remove…", "Recreate…", "Plan only the selected guests"} {
		if reason := bindingNamed(t, s, name).Disabled; !strings.Contains(reason, "no longer in the list") {
			t.Errorf("%s: got %q", name, reason)
		}
	}
	if d.Press("esc"); bindingNamed(t, s, stop).Disabled != "" {
		t.Error("it is still off with the marks cleared")
	}
}
