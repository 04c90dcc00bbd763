package form

import (
	"os"
	"slices"
	"testing"
	"testing/fstest"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
	"pvefleet/tfrunner/starter"
)

// newStarter opens a root as init writes it, on the shop's cluster.
func newStarter(t *testing.T) *desk {
	t.Helper()
	dir := t.TempDir()
	must(t, starter.Write(dir, starter.Options{
		Starter: starter.Cloud, Project: "shop", Environment: "dev", Endpoint: "https://127.0.0.1:8006",
		Node: "pve1", Datastore: "local-lvm", FileDatastore: "local", Bridge: "vmbr0", User: "ops", TemplateVMID: 9000,
	}))
	d := newDesk(t, dir).withCluster()
	d.Run(Add(d.session, d.fleet))
	return d
}

func TestAStartersNodeFieldOffersNodes(t *testing.T) {
	var offered []string
	for _, c := range newStarter(t).at("node_name").formScreen().choices {
		offered = append(offered, c.value)
	}
	if !slices.Equal(offered, []string{"pve1", "pve2", "pve3"}) {
		t.Errorf("node_name offers %q", offered)
	}
}

func TestADatastoreFindingStandsBesideTheDatastore(t *testing.T) {
	f := newStarter(t).put("disk_datastore", "nowhere").formScreen()
	var marked []string
	for _, r := range f.rows {
		for _, finding := range f.preview.findings {
			if finding.Code == "unknown-datastore" && f.preview.concerns(r, finding) {
				marked = append(marked, r.Path)
			}
		}
	}
	if !slices.Equal(marked, []string{"disk_datastore"}) {
		t.Errorf("the finding stands beside %q", marked)
	}
}

func TestAnExtraDiskGetsAFreeSlotAndKeepsOne(t *testing.T) {
	d := newStarter(t)
	for _, slot := range []string{"scsi1", "scsi2"} {
		if d.at("+extra_disks").Press("enter"); d.formScreen().current().Text != slot {
			t.Errorf("the new disk starts on %+v, not on %s", d.formScreen().current().FormField, slot)
		}
	}
	for _, c := range [][2]string{{"", "invalid-slot"}, {"scsi0", "duplicate-slot"}, {"sdb", "invalid-slot"}} {
		slot, code := c[0], c[1]
		d.at("extra_disks.1.interface").Press("ctrl+u")
		f := d.put("extra_disks.1.interface", slot).formScreen()
		hasCode := func(finding model.Finding) bool { return finding.Code == code }
		if !slices.ContainsFunc(f.preview.findings, hasCode) || !f.preview.proposal.Blocked() {
			t.Errorf("the slot %q gives %v", slot, f.preview.findings)
		}
		d.Press("up")
	}
}

func TestValuesInRepeatedBlocksAreNoDefaults(t *testing.T) {
	d := newDesk(t, "../../testdata/fleets/resource-per-vm").edit("lift-control")
	for path, line := range map[string]int{"disk.0.size": 26, "disk.1.datastore_id": 29} {
		if r := d.at(path).formScreen().current(); !r.Written || r.Location.Line != line {
			t.Errorf("%s: written %v, at %s", path, r.Written, r.Location)
		}
	}
}

func TestTheFormAndTheCommandAddToTheSameCollection(t *testing.T) {
	d := newStarter(t)
	d.Press("esc")
	d.write("more.auto.tfvars", "workloads = { web-01 = {} }\nlxc_workloads = { dns-01 = {}, dns-02 = {} }\n")
	d.reload()
	for name, collection := range map[string]string{"mail": "workloads", "dns-03": "lxc_workloads"} {
		d.Run(Add(d.session, d.fleet))
		f := d.put(nameSetting, name).at(intoSetting).formScreen()
		command, err := f.editor.Add(editing.AddRequest{Name: name})
		must(t, err)
		if f.current().Text != collection || f.preview.proposal.Diff != command.Diff {
			t.Errorf("%s goes into %s:\n%s\nThe command writes:\n%s", name, f.current().Text, f.preview.proposal.Diff, command.Diff)
		}
		d.Press("esc", "y")
	}
}

func TestKeysTypedWhileTheFormLoadsAreKept(t *testing.T) {
	d := newShop(t)
	var late []tea.Msg
	d.Drop = func(msg tea.Msg) bool {
		_, isLoaded := msg.(loaded)
		if isLoaded {
			late = append(late, msg)
		}
		return isLoaded
	}
	d.Run(Rename(d.session, d.fleet, d.guest("web-01"))).Expect("reading…").Type("shop")
	d.Drop = nil
	d.Send(late[0]).Expect("shop")
	if typed := d.formScreen().draft.setting(nameSetting, ""); typed != "shop" {
		t.Errorf("the form holds %q", typed)
	}
}

func TestASensitiveValueInAPlainlyNamedNestedFieldIsHidden(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, fstest.MapFS{
		"main.tf": {Data: []byte(`variable "who" {
  default   = "night-operator"
  sensitive = true
}
module "app" {
  source = "./vm"
  login  = { user = var.who, password = "hunter2-hunter2" }
}`)},
		"vm/main.tf": {Data: []byte(`variable "login" { type = object({ user = string, password = string }) }
resource "proxmox_virtual_environment_vm" "this" {
  name      = "app"
  node_name = "pve1"
  initialization {
    user_account {
      username = var.login.user
      password = var.login.password
    }
  }
}`)},
	}))
	d := newDesk(t, dir)
	if r := d.edit("app").at("login.user").formScreen().current(); !r.Sensitive || r.Text != "" {
		t.Errorf("the form shows %+v", r.FormField)
	}
}

func TestAnExtraNetworkGetsItsOwnVLANAndAddress(t *testing.T) {
	d := newStarter(t)
	d.at("+extra_networks").Press("enter")
	f := d.put("extra_networks.0.vlan_id", "30").put("extra_networks.0.ip_address", "10.30.0.7/24").formScreen()
	guest, err := f.preview.proposal.After.Find("vm-01")
	must(t, err)
	want := []model.NIC{{Bridge: "vmbr0", IPv4: "dhcp"}, {Bridge: "vmbr0", VLAN: 30, IPv4: "10.30.0.7/24"}}
	if !slices.Equal(guest.NICs, want) || f.preview.proposal.Blocked() {
		t.Errorf("got %+v, with %v", guest.NICs, f.preview.findings)
	}
	if field := d.at("extra_networks.0.bridge").formScreen().current(); field.Subject != editing.BridgeSubject {
		t.Errorf("its bridge is not offered the cluster's: %+v", field.FormField)
	}
}
