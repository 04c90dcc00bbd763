package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

// lackOf returns the missing-privilege finding for one change, with the token that init recommends.
func lackOf(t *testing.T, resourceType, before, after string, spoil func(*model.Survey)) (lack model.Finding) {
	t.Helper()
	side := func(settings string) string {
		if settings == "" {
			return "null"
		}
		return `{"vm_id": 101, "vmid": 101, "node_name": "pve1", "migrate": true, ` + settings + `}`
	}
	action := "update"
	if before == "" {
		action = "create"
	} else if after == "" {
		action = "delete"
	}
	plan := parse(t, fmt.Sprintf(`{"format_version": "1.2", "resource_changes": [{"address": "%s.a", "type": %[1]q,
		"change": {"actions": [%q], "before": %s, "after": %s}}]}`, resourceType, action, side(before), side(after)))
	survey := &model.Survey{Version: "9.0.3", Permissions: model.Permissions{"/": {}}}
	survey.Guests = []model.LiveGuest{{VMID: 101, Node: "pve1"}}
	for _, privilege := range diagnose.FleetPrivileges(survey.Version) {
		survey.Permissions["/"][privilege] = true
	}
	if spoil != nil {
		spoil(survey)
	}
	for _, change := range Of(plan, Context{Survey: survey}).Changes {
		if at := slices.IndexFunc(change.Findings, func(f model.Finding) bool { return f.Code == "missing-privilege" }); at >= 0 {
			lack = change.Findings[at]
		}
	}
	return lack
}

func TestPrivilegesBeyondTheGuest(t *testing.T) {
	const vm, container = model.TypeVM, model.TypeContainer
	const order, gpu, plain = `"startup": [{"order": 3}]`, `"hostpci": [{"device": "hostpci0", "mapping": "gpu"}]`, `"name": "a"`
	underHA := func(s *model.Survey) { s.Guests[0].HAState = "started" }
	for _, c := range []struct {
		resourceType, before, after string
		spoil                       func(*model.Survey)
		want                        string
	}{
		{vm, "", order, nil, "Sys.Modify on /"},
		{vm, order, plain, nil, "Sys.Modify on /"},
		{vm, order, order + "," + plain, nil, ""},
		{vm, order, "", nil, ""},
		{vm, "", `"startup": [{"order": -1}]`, nil, ""},
		{container, "", `"unprivileged": true,` + order, nil, ""},
		{container, "", `"unprivileged": false`, nil, "Sys.Modify on /"},
		{container, "", `"unprivileged": false`, func(s *model.Survey) { s.Version = "8.4.1" }, ""},
		{container, "", `"unprivileged": false, "clone": [{"vm_id": 900}]`, nil, ""},
		{container, `"description": "a"`, `"description": "b"`, nil, ""},
		{vm, "", gpu + `, "pool_id": "lab", "usb": [{"mapping": "key"}]`, nil,
			"Mapping.Use on /mapping/pci/gpu; Mapping.Use on /mapping/usb/key"},
		{vm, gpu, plain, nil, "Mapping.Use on /mapping/pci/gpu"},
		{vm, "", gpu, func(s *model.Survey) { s.Permissions["/mapping/pci/gpu"] = map[string]bool{"Mapping.Use": false} }, ""},
		{vm, "", `"rng": [{"source": "/dev/urandom"}]`, nil, ""},
		{vm, `"pool_id": "a"`, `"pool_id": "b"`, nil, "Pool.Allocate on /pool/a; Pool.Allocate on /pool/b"},
		{"proxmox_virtual_environment_pool", "", `"pool_id": "lab"`, nil, "Pool.Allocate on /pool/lab"},
		{"proxmox_haresource", `"resource_id": "vm:101"`, "", nil, "Sys.Console on /"},
		{vm, plain, `"node_name": "pve2"`, underHA, "Sys.Console on /"},
		{vm, plain, `"node_name": "pve2"`, nil, ""},
		{"proxmox_lxc", "", `"unprivileged": false`, nil, "Sys.Modify on /"},
		{"proxmox_vm_qemu", "", `"startup": "order=1", "hastate": "started"`, nil, "Sys.Console, Sys.Modify on /"},
		{"proxmox_vm_qemu", "", `"pcis": [{"pci0": [{"mapping": [{"mapping_id": "gpu"}]}]}]`, nil, "Mapping.Use on /mapping/pci/gpu"},
	} {
		lack := lackOf(t, c.resourceType, c.before, c.after, c.spoil)
		if strings.TrimPrefix(lack.Message, "the token lacks ") != c.want || c.want != "" && lack.Severity != model.Blocker {
			t.Errorf("%s {%s} to {%s}: got %+v, want %q", c.resourceType, c.before, c.after, lack, c.want)
		}
	}
}

func TestTheGrantHidesNoInheritedRole(t *testing.T) {
	lack := lackOf(t, model.TypeVM, "", `"name": "a"`, func(s *model.Survey) { delete(s.Permissions["/"], "VM.Allocate") })
	if !strings.Contains(lack.Fix, "pveum acl modify / --roles Fleet-VM.Allocate --tokens") || strings.Contains(lack.Fix, "--users") {
		t.Errorf("got %s", lack.Fix)
	}
}
