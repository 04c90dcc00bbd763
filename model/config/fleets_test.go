package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

type expectedMap struct {
	File      string
	Kind      string
	VarFile   string `json:"var_file"`
	Guests    []string
	Workloads map[string]map[string]json.RawMessage
}

func readExpected(t *testing.T, dir string) []expectedMap {
	t.Helper()
	var expected struct{ Maps []expectedMap }
	content, err := os.ReadFile(filepath.Join(dir, "expected.json"))
	if err == nil {
		err = json.Unmarshal(content, &expected)
	}
	if err != nil {
		t.Fatal(err)
	}
	return expected.Maps
}

func TestEveryFleetListsItsGuests(t *testing.T) {
	for _, dir := range fleetDirs(t) {
		byVarFile := map[string][]expectedMap{}
		for _, m := range readExpected(t, dir) {
			byVarFile[m.VarFile] = append(byVarFile[m.VarFile], m)
		}
		for varFile, expected := range byVarFile {
			t.Run(filepath.Base(dir)+" "+varFile, func(t *testing.T) {
				root := mustLoad(t, Options{Dir: dir, VarFiles: strings.Fields(varFile)})
				if model.HasBlocker(root.Findings()) {
					t.Errorf("a valid root has blockers: %v", root.Findings())
				}
				guests := slices.DeleteFunc(root.Guests(), func(g model.Guest) bool { return g.Template })
				total := 0
				for _, m := range expected {
					total += checkMap(t, root, m)
				}
				equal(t, "guests", len(guests), total)
			})
		}
	}
}

// checkMap finds each guest of a map, and compares its entry with what is written. It returns their number.
func checkMap(t *testing.T, root *Root, m expectedMap) int {
	names := m.Guests
	if names == nil {
		names = slices.Collect(maps.Keys(m.Workloads))
	}
	for _, name := range names {
		guest, entry := mustFind(t, root, name), mustEntry(t, root, name)
		equal(t, name+"'s file", guest.Location.File, m.File)
		equal(t, name+"'s unknowns", len(guest.Unknowns), 0)
		if m.Kind != "mixed" {
			equal(t, name+"'s kind", string(guest.Kind), m.Kind)
		}
		var written map[string]json.RawMessage
		for _, key := range append([]string{name, guest.Key, entry.Node.Key}, entry.Node.Labels...) {
			if m.Workloads[key] != nil {
				written = m.Workloads[key]
			}
		}
		if written == nil {
			t.Errorf("the entry of %s, at %s, is none of the expected", name, entry.Node.Location)
		}
		for field := range written {
			if entry.Body.Child(field) == nil {
				t.Errorf("the entry of %s has no field %s", name, field)
			}
		}
	}
	return len(names)
}

func TestFactsOfEachShape(t *testing.T) {
	for _, c := range []struct{ fleet, guest, want string }{
		{"count-scalars", "drone-03", "drone 412 hive1 2 3072 20 192.0.2.52/24 [] counted block positional group"},
		{"locals-groups", "cox-1", "cox-1 1010 boathouse 2 2048 20 198.51.100.10/24 [] map item group"},
		{"locals-map", "forecast", "forecast 310 heron 6 12288 250 203.0.113.40/24 [model fast] map item"},
		{"locals-merge-module", "pump", "pump 121 shed 1 512 6 192.0.2.121/24 [garden] map item"},
		{"module-argument", "tenor", "tenor 922 crypt 4 6144 40 198.51.100.122/24 [] list element positional"},
		{"module-per-vm", "archive", "archive 262 cellar 2 6144 20 192.0.2.62/24 [backup] module block"},
		{"resource-per-vm", "lift-control", "vm1 150 summit 4 6144 30 203.0.113.150/24 [lifts critical] resource block"},
		{"telmate-map", "time-table", "time_table 171 depot 2 4096 32 203.0.113.171/24 [transit public] map item"},
		{"tfvars-json", "zenith", "zenith 620 dome-a 8 32768 200 192.0.2.120/25 [gpu imaging] map item"},
		{"tfvars-list-nested", "warehouse", "warehouse 412 quay2 6 12288 32 dhcp [] list element"},
		{"tfvars-map", "oven-sim", "oven-sim 340 birch 2 8192 120 192.0.2.40/24 [managed_by-terraform night project-bakery role-batch] map item"},
		{"tfvars-precedence", "deck-1", "deck-1 521 skerry 4 8192 30 203.0.113.71/24 [] map item"},
		{"variable-default", "lights", "lights 230 wings 2 1536 25 192.0.2.30/24 [] map item"},
		{"yaml-file", "climate", "climate 553 gallery1 2 2048 20 192.0.2.153/24 [conservation critical] map item"},
	} {
		root := loadFleet(t, c.fleet)
		g, entry := mustFind(t, root, c.guest), mustEntry(t, root, c.guest)
		got := fmt.Sprintf("%s %d %s %d %d %g %s %v %s", g.Key, g.VMID, g.Node, g.Cores, g.MemoryMB, g.DiskGB(), g.IP(), g.Tags, shapeOf(entry))
		equal(t, c.fleet, got, c.want)
	}
}

func shapeOf(entry Entry) string {
	shape := string(entry.Shape)
	if entry.Positional {
		shape += " positional"
	}
	if entry.Group {
		shape += " group"
	}
	return shape
}

func TestLifecycleAndReferences(t *testing.T) {
	root := loadFleet(t, "locals-map")
	siren := mustFind(t, root, "siren")
	same(t, "ignored", siren.IgnoreChanges, "disk")
	equal(t, "template", siren.CloneOf, 9100)
	same(t, "references", root.References(siren.Address, "clone"), vmType+".golden")
	equal(t, "prevent_destroy", mustFind(t, loadFleet(t, "resource-per-vm"), "vm1").PreventDestroy, true)
}

func TestFind(t *testing.T) {
	root := loadFleet(t, "count-scalars")
	equal(t, "by address", mustFind(t, root, vmType+".drone[1]").Name, "drone-02")
	equal(t, "untidy", mustFind(t, root, " Drone-02 ").Name, "drone-02")
	equal(t, "unquoted address", mustFind(t, loadFleet(t, "tfvars-map"), vmType+".workload[till-01]").Name, "till-01")
	_, err := root.Find("drone")
	mentions(t, fmt.Sprint(err), "matches 3 guests", vmType+".drone[2]")
	_, err = root.Find("quen-0")
	mentions(t, fmt.Sprint(err), "Did you mean queen-0?")
}
