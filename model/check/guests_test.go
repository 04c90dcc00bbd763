package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

func summary(findings []model.Finding) string {
	var parts []string
	for _, f := range findings {
		parts = append(parts, string(f.Severity)+" "+f.Code)
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func TestFilesAlone(t *testing.T) {
	for pairs, want := range map[string]string{
		"":                              "",
		"name=web_02":                   "blocker invalid-name",
		"name=web-":                     "blocker invalid-name",
		"name=2Web.example.org":         "",
		"name=?":                        "",
		"name=web-01":                   "warning duplicate-name",
		"vm_id=101":                     "blocker duplicate-vmid",
		"vm_id=99":                      "blocker invalid-vmid",
		"vm_id=-1":                      "",
		"vm_id=":                        "",
		"tags.0=role:web":               "blocker invalid-tag",
		"tags.0=_a+b.c-d":               "",
		"tags.0=Web":                    "warning tag-case",
		"tags.0=a tags.1=a":             "warning duplicate-tag",
		"network_device.0.vlan_id=4095": "blocker invalid-vlan",
		"network_device.0.vlan_id=4094": "",
		"memory.0.floating=8192":        "blocker balloon-above-memory",
		"memory.0.floating=4096":        "",
		"memory.0.dedicated=8":          "blocker invalid-memory",
		"cpu.0.cores=0":                 "blocker invalid-cores",
		"cpu.0.cores=1.5":               "blocker invalid-cores",
		"disk.0.size=-4":                "blocker invalid-disk",
		"IP=10.0.0.11/16":               "blocker duplicate-address",
		"IP=10.0.0.11/16 started=false": "warning duplicate-address",
		"IP=10.0.0.11/16 template=true": "",
		"IP=10.0.0.12":                  "blocker address-no-prefix",
		"IP=10.0.0.300/24":              "blocker invalid-address",
		"IP=fd00::5/64":                 "blocker invalid-address",
		"IP=10.0.0.255/24":              "blocker address-not-a-host",
		"IP=10.0.0.255/16":              "",
		"IP=10.0.0.1/24":                "warning address-is-gateway",
		"IP=10.1.0.5/24":                "blocker gateway-outside-subnet",
		"IP=10.1.0.5/29":                "warning gateway-outside-subnet",
		"IP=10.1.0.5/32":                "",
		"GW=10.0.0.1/24":                "blocker invalid-gateway",
		"IP=dhcp":                       "warning gateway-with-dhcp",
		"IP=dhcp GW=":                   "",
		"IP=":                           "warning no-address",
		"IP=?":                          "",
		"IP= GW=":                       "",
		"V6.address=fd00::5/64 V6.gateway=fe80::1":      "",
		"IP=10.0.0.11/16 network_device.0.vlan_id=20":   "warning duplicate-address",
		"IP= initialization.0.network_data_file_id=a:b": "",
	} {
		expanded := strings.NewReplacer("IP", ipPath, "GW", gatewayPath, "V6", "initialization.0.ip_config.0.ipv6.0").Replace(pairs)
		findings := checkGuests([]model.Guest{vm("web-01", 1), vm("web-02", 2, strings.Fields(expanded)...)}, nil, nil)
		if got := summary(findings); got != want {
			t.Errorf("%s: got %q, want %q", pairs, got, want)
		}
		for _, f := range findings {
			if f.Fix == "" || f.Path == "" || f.Address == "" {
				t.Errorf("%s: incomplete finding %+v", pairs, f)
			}
		}
	}
}

func TestAgainstStateAndCluster(t *testing.T) {
	web := vm("web-01", 1)
	applied := stateOf(web)
	added := func(pairs ...string) []model.Guest { return []model.Guest{web, vm("web-02", 2, pairs...)} }
	edited := func(pairs ...string) []model.Guest { return []model.Guest{vm("web-01", 1, pairs...)} }
	with := func(guests []model.Guest, change func(*model.Guest)) []model.Guest {
		change(&guests[len(guests)-1])
		return guests
	}
	hidden := cluster(narrowToken, func(s *model.Survey) { s.TakenVMIDs = map[int]bool{777: true} })
	noTemplate := cluster(func(s *model.Survey) { s.Guests = s.Guests[:4] })
	for _, test := range []struct {
		name   string
		guests []model.Guest
		state  *model.State
		survey *model.Survey
		want   string
	}{
		{"sound", added(), applied, cluster(), ""},
		{"ours with no state", added(), nil, cluster(), ""},
		{"ours with no state and no VMID", edited("vm_id="), nil, cluster(), ""},
		{"ours but missing from the state", edited(), stateOf(), cluster(), "warning foreign-vmid"},
		{"renamed", []model.Guest{vm("shop-01", 1)}, applied, cluster(), ""},
		{"renamed with no VMID", []model.Guest{vm("shop-01", 1, "vm_id=")}, applied, cluster(), ""},
		{"foreign VM", added("vm_id=500"), applied, cluster(), "blocker foreign-vmid"},
		{"foreign VM with no state", added("vm_id=500"), nil, cluster(), "warning foreign-vmid"},
		{"foreign container with no state", added("vm_id=501"), nil, cluster(), "blocker foreign-vmid"},
		{"hidden guest", added("vm_id=777"), applied, hidden, "blocker foreign-vmid"},
		{"being imported", with(added("vm_id=500", ipPath+"=10.0.0.50/16"), func(g *model.Guest) { g.ImportID = "pve1/500" }), applied,
			cluster(), ""},
		{"VMID chosen by the provider", []model.Guest{vm("web-01", 1, "vm_id="), vm("web-02", 2, "vm_id=101")}, applied, nil,
			"blocker duplicate-vmid"},
		{"VMID handed over", []model.Guest{vm("web-01", 1, "vm_id=150"), vm("web-02", 2, "vm_id=101")}, applied, nil, "warning vmid-handover"},
		{"address of a running guest", added(ipPath + "=10.0.0.50/16"), applied, cluster(), "blocker address-in-use"},
		{"address of a stopped guest", added(ipPath + "=10.0.0.51/16"), applied, cluster(), "warning address-in-use"},
		{"address from an agent", added(ipPath + "=10.0.0.52/16"), applied, cluster(), "blocker address-in-use"},
		{"address in use with no state", added(ipPath + "=10.0.0.50/16"), nil, cluster(), "warning address-in-use"},
		{"shrink", edited("disk.0.size=10"), applied, nil, "blocker disk-shrink"},
		{"shrink with no state", edited("disk.0.size=10"), nil, cluster(), "blocker disk-shrink"},
		{"shrink of a namesake", edited("disk.0.size=10", "vm_id="), nil, cluster(), "warning disk-shrink"},
		{"shrink while recreated", edited("disk.0.size=10", "node_name=pve2"), applied, cluster(), ""},
		{"shrink that is ignored", with(edited("disk.0.size=10"), func(g *model.Guest) { g.IgnoreChanges = []string{"disk"} }), applied,
			cluster(), ""},
		{"grown by hand", edited(), applied, cluster(func(s *model.Survey) { s.Configs[101]["scsi0"] = "local-lvm:d,size=30G" }),
			"blocker disk-shrink"},
		{"grow", edited("disk.0.size=30"), applied, cluster(), ""},
		{"below the template", added("disk.0.size=4"), applied, cluster(), "blocker disk-below-template"},
		{"unknown node", added("node_name=PVE1"), applied, cluster(narrowToken), "blocker unknown-node"},
		{"offline node", added("node_name=pve3"), applied, cluster(func(s *model.Survey) { s.Nodes[2].Status = "offline" }),
			"warning node-offline"},
		{"unknown datastore", added("disk.0.datastore_id=ceph"), applied, cluster(), "blocker unknown-datastore"},
		{"unseen datastore", added("disk.0.datastore_id=ceph"), applied, cluster(narrowToken), "warning unknown-datastore"},
		{"wrong content", added("disk.0.datastore_id=local"), applied, cluster(), "blocker datastore-content"},
		{"unknown bridge", added("network_device.0.bridge=vmbr9"), applied, cluster(), "blocker unknown-bridge"},
		{"unseen bridge", added("network_device.0.bridge=vmbr9"), applied, cluster(narrowToken), "warning unknown-bridge"},
		{"unknown template", added(), applied, noTemplate, "blocker unknown-template"},
		{"unseen template", added("clone.0.vm_id=777"), applied, hidden, "warning unknown-template"},
		{"template gone after the clone", edited(), applied, noTemplate, ""},
		{"template in the root", append(added(), vm("noble", 3, "vm_id=9000", "template=true", "clone.0.vm_id=")), applied, noTemplate, ""},
		{"template elsewhere", added("node_name=pve2", "clone.0.node_name="), applied, cluster(), "warning template-elsewhere"},
		{"too many cores", added("cpu.0.cores=9", "cpu.0.sockets=2"), applied, cluster(), "blocker too-many-cores"},
		{"all the cores", added("cpu.0.cores=16"), applied, cluster(), ""},
		{"too much memory", added("memory.0.dedicated=131072"), applied, cluster(), "warning too-much-memory"},
		{"container", []model.Guest{guestOf(model.TypeContainer, "ct", "node_name=pve1", "cpu.0.cores=32",
			"operating_system.0.template_file_id=local:vztmpl/a.tar")}, applied,
			cluster(func(s *model.Survey) { s.Volumes = map[model.Datastore][]string{{Node: "pve1", Name: "local"}: nil} }),
			"warning too-many-cores, warning unknown-template"},
		{"telmate", []model.Guest{guestOf(model.TypeTelmateVM, "t", "vmid=0", "clone=jammy", "tags=a;b",
			"ipconfig0=ip=10.0.0.7,gw=10.0.0.1")}, nil, cluster(), "blocker address-no-prefix, warning unknown-template"},
	} {
		if findings := checkGuests(test.guests, test.state, test.survey); summary(findings) != test.want {
			t.Errorf("%s: got %+v, want %q", test.name, findings, test.want)
		}
	}
}

func TestWhatTheRootCreatesOrReserves(t *testing.T) {
	vip, _ := parseReservation("var.vip", "10.0.0.12")
	fleet := Fleet{
		Guests:    []model.Guest{vm("web-02", 2, "network_device.0.bridge=vmbr9")},
		Resources: []model.Resource{{Type: "proxmox_network_linux_bridge", Attributes: model.Attributes{"name": {Text: "vmbr9"}}}},
		Reserved:  Reserved{vip},
	}
	if got := summary(fleet.Check(stateOf(), cluster())); got != "blocker address-reserved" {
		t.Errorf("got %q", got)
	}
}

func TestCausedLeavesOldFindingsOut(t *testing.T) {
	bad := "tags.0=a:b"
	before := checkGuests([]model.Guest{vm("a", 1, bad), vm("b", 2)}, nil, nil)
	for name, test := range map[string]struct {
		after []model.Guest
		want  string
	}{
		"other field":    {[]model.Guest{vm("a", 1, bad, "cpu.0.cores=4"), vm("b", 2)}, ""},
		"rename":         {[]model.Guest{vm("c", 1, bad), vm("b", 2)}, ""},
		"same flaw anew": {[]model.Guest{vm("b", 2, bad), vm("a", 1, bad)}, "b"},
		"other value":    {[]model.Guest{vm("a", 1, "tags.0=a=b"), vm("b", 2)}, "a"},
	} {
		got := ""
		for _, f := range Caused(before, checkGuests(test.after, nil, nil)) {
			got += f.Message[:1]
		}
		if got != test.want {
			t.Errorf("%s: caused on %q, want %q", name, got, test.want)
		}
	}
	moved := Caused([]model.Finding{{Code: "x", Message: "a.tfvars:3: bad"}}, []model.Finding{{Code: "x", Message: "a.tfvars:9: bad"}})
	if len(moved) > 0 {
		t.Errorf("a finding whose line moved counts as new: %v", moved)
	}
}

func TestRequestProbesOnlyWhatTheStateLacks(t *testing.T) {
	request := Request([]model.Guest{vm("web-01", 1), vm("web-02", 2)}, stateOf(vm("web-01", 1)))
	if !slices.Equal(request.ProbeVMIDs, []int{102, 9000}) {
		t.Errorf("probes %v", request.ProbeVMIDs)
	}
}

func BenchmarkGuests(b *testing.B) {
	for _, size := range []int{100, 1000} {
		var guests []model.Guest
		for i := range size {
			guests = append(guests, vm(fmt.Sprint("web-", i), 1000+i))
		}
		state, survey := stateOf(guests...), cluster()
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				checkGuests(guests, state, survey)
			}
		})
	}
}

func checkGuests(guests []model.Guest, state *model.State, survey *model.Survey) []model.Finding {
	return Fleet{Guests: guests}.Check(state, survey)
}
