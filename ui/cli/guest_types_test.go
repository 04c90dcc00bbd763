package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/proxmox/sim"
)

// newerGuest is a resource with its settings in the files and in the state. Its name is g and its VMID.
type newerGuest struct {
	resourceType, declared, recorded string
	kind                             model.Kind
}

// None of the VMs records its power, as before proxmox_cloned_vm could start one.
var newerGuests = map[int]newerGuest{
	701: {"proxmox_cloned_vm", "id = 701\nnode_name = \"pve1\"", `"id":701,"node_name":"pve1"`, model.KindVM},
	702: {"proxmox_virtual_environment_cloned_vm", "id = 702\nnode_name = \"pve1\"", `"id":702,"node_name":"pve1"`, model.KindVM},
	703: {"proxmox_vm", "id = 703\nnode_name = \"pve1\"", `"id":703,"node_name":"pve1"`, model.KindVM},
	704: {"proxmox_virtual_environment_vm2", "id = 704\nnode_name = \"pve1\"", `"id":704,"node_name":"pve1"`, model.KindVM},
	705: {
		"proxmox_lxc_guest", "guest_id = 705\ntarget_node = \"pve1\"\npower_state = \"stopped\"",
		`"id":"pve1/lxc/705","guest_id":705,"target_node":"pve1","power_state":"stopped"`, model.KindLXC,
	},
}

// rootOfNewerGuests puts each guest in the files, in the state and, stopped, on the cluster.
func rootOfNewerGuests(t *testing.T, cluster *sim.Cluster) string {
	t.Helper()
	files := fmt.Sprintf("provider \"proxmox\" {\nendpoint = %q\napi_token = %q\ninsecure = true\n}\n", cluster.Endpoint(), sim.Token)
	var resources []string
	for vmid, guest := range newerGuests {
		name, option := fmt.Sprint("g", vmid), map[model.Kind]string{model.KindVM: "name", model.KindLXC: "hostname"}[guest.kind]
		files += fmt.Sprintf("resource %q %q {\nname = %[2]q\n%s\n}\n", guest.resourceType, name, guest.declared)
		resources = append(resources, fmt.Sprintf(`{"mode":"managed","type":%q,"name":%q,"instances":[{"attributes":{"name":%[2]q,%s}}]}`,
			guest.resourceType, name, guest.recorded))
		cluster.Add(sim.Guest{VMID: vmid, Kind: guest.kind, Node: "pve1", Config: map[string]string{option: name}})
	}
	dir, state := t.TempDir(), `{"version":4,"serial":1,"lineage":"a","resources":[`+strings.Join(resources, ",")+`]}`
	for name, content := range map[string]string{"main.tf": files, "terraform.tfstate": state} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestTheNewerResourceTypesAreGuests(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	dir := rootOfNewerGuests(t, cluster)
	run := func(want int, args ...string) string {
		var out, messages strings.Builder
		streams := Streams{In: strings.NewReader(""), Out: &out, Err: &messages}
		if status := Run("test", append([]string{"-C", dir}, args...), streams); status != want {
			t.Fatalf("%v ended with %d:\n%s%s", args, status, &out, &messages)
		}
		return out.String()
	}
	for _, command := range []string{"list", "status"} {
		var document struct {
			Guests []struct {
				VMID    int
				Kind    model.Kind
				Address string
			}
		}
		if err := json.Unmarshal([]byte(run(0, command, "--json")), &document); err != nil || len(document.Guests) != len(newerGuests) {
			t.Fatalf("%s: got %+v, %v", command, document, err)
		}
		for _, got := range document.Guests {
			if want := newerGuests[got.VMID]; got.Kind != want.kind || got.Address != fmt.Sprint(want.resourceType, ".g", got.VMID) {
				t.Errorf("%s: got %+v", command, got)
			}
		}
	}
	if table := run(0, "status"); strings.Count(table, "in sync") != len(newerGuests) {
		t.Errorf("not all are in sync:\n%s", table)
	}
	for vmid := range newerGuests {
		run(3, "adopt", fmt.Sprint(vmid), "--dry-run")
	}
}
