package watching

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
)

func shopCensus(t *testing.T) *Census {
	overview, err := shopDirectory(t).Census(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return overview
}

func TestInventoryHoldsOnlyPlainText(t *testing.T) {
	overview := shopCensus(t)
	inventory := overview.Inventory(false)
	wantConfig := `Host web-01
  HostName 10.0.0.11
  User debian

Host shop-db
  HostName 10.0.0.12

Host web-01_500
  HostName 10.0.0.50

Host vm_501
  HostName 10.0.0.51

Host localhost_502
  HostName 10.0.0.52
`
	if diff := cmp.Diff(wantConfig, inventory.SSHConfig()); diff != "" {
		t.Error(diff)
	}
	list, err := json.Marshal(inventory)
	static, yamlErr := inventory.YAML()
	if both := string(list) + static; err != nil || yamlErr != nil || strings.Contains(both, "{{") || strings.Count(both, "10.0.0.9") != 2 {
		t.Errorf("got %s, %v, %v", both, err, yamlErr)
	}
	if len(inventory.Skipped) != 1 || !strings.Contains(inventory.Skipped[0], "twin has no address") {
		t.Errorf("skipped %q", inventory.Skipped)
	}

	managed := overview.Inventory(true)
	both, web := []string{"web-01", "shop-db"}, []string{"web-01"}
	wantGroups := map[string][]string{"managed": both, "kind_vm": both, "node_pve1": both, "tag_role_web": web, "tag_v1_2": web}
	if diff := cmp.Diff(wantGroups, managed.Groups); diff != "" {
		t.Error(diff)
	}
	wantVars := HostVars{
		IP: "10.0.0.11", User: "debian", VMID: 101, Node: "pve1", Kind: model.KindVM, Tags: []string{"role-web", "v1.2"},
		DeclaredIPv4: "10.0.0.11", DeclaredIPv6: "2001:db8::11",
	}
	if host, _ := managed.Host("web-01"); !cmp.Equal(wantVars, host.HostVars) || slices.Contains(inventory.Groups["managed"], "web-01_500") {
		t.Errorf("got %+v", host)
	}
}

func TestPlaybooksLearnOfTheRootsGuestsThatHaveNoAddress(t *testing.T) {
	overview := shopCensus(t)
	overview.Addresses[101] = model.Address{State: model.AddressStopped}
	list, err := json.Marshal(overview.Inventory(true))
	var document struct{ All scriptEntry }
	if err := errors.Join(err, json.Unmarshal(list, &document)); err != nil {
		t.Fatal(err)
	}
	all := document.All
	if !slices.Equal(all.Hosts, []string{"shop-db"}) || !slices.Equal(all.Vars.Absent["tag_role_web"], []string{"web-01"}) {
		t.Errorf("got %s", list)
	}
}
