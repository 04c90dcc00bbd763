package editing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/impact"
)

func (w workbench) wantText(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Errorf("%q is missing from\n%s", part, text)
		}
	}
}

func TestEveryFleetRenamesAndReleasesOrSaysWhyNot(t *testing.T) {
	eachFleet(t, func(t *testing.T, w workbench) {
		before := w.files()
		editor := func() Editor { e := w.editor(); e.State = &model.State{}; return e }
		for _, guest := range editor().Root.Guests() {
			for _, proposal := range w.renameAndRelease(editor(), guest) {
				if proposal != nil && !proposal.Blocked() {
					w.must(editor().Save(proposal))
					w.must(editor().Save(w.proposed(editor().Undo())))
				}
			}
			if !maps.Equal(w.files(), before) {
				t.Fatalf("undoing what was never applied to %s leaves %v", guest.Name, w.files())
			}
		}
	})
}

func (w workbench) renameAndRelease(editor Editor, guest model.Guest) []*Proposal {
	entry, _ := editor.Root.Entry(guest.Address)
	renamed, renameErr := editor.Rename(RenameRequest{Guest: guest.Address, NewName: "fresh-9"})
	if renameErr == nil && !strings.Contains(w.guestIn(renamed.After, renamed.After.MovedTo(guest.Address)).Name, "fresh-9") {
		w.Errorf("%s is not renamed:\n%s", guest.Name, renamed.Diff)
	}
	released, releaseErr := editor.Release(guest.Address)
	if releaseErr == nil && !released.After.Releases(guest.Address) {
		w.Errorf("%s is not released:\n%s", guest.Name, released.Diff)
	}
	if renameErr != nil && !entry.Group || releaseErr != nil && !entry.Group && !entry.Positional {
		w.Errorf("%s: %v, %v", guest.Name, renameErr, releaseErr)
	}
	return []*Proposal{renamed, released}
}

const keyedRoot = `locals {
  vms   = { web = { id = 101 }, db = { id = 102 } }
  notes = { web = "front", db = "back" }
  sizes = { web = 1024, large = 4096 }
}
resource "proxmox_virtual_environment_file" "user" {
  for_each     = local.vms
  content_type = "snippets"
  source_raw { file_name = "${each.key}.yaml" }
}
resource "terraform_data" "disk" {
  for_each = merge([for name, vm in local.vms : { "${name}-a" = 1, "${name}-b" = 2 }]...)
}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each    = local.vms
  name        = each.key
  vm_id       = each.value.id
  description = local.notes[each.key]
  memory { dedicated = local.sizes.web }
  initialization { user_data_file_id = proxmox_virtual_environment_file.user[each.key].id }
}
output "web" { value = proxmox_virtual_environment_vm.vm["web"].id }
`

func TestRenameMovesAllThatIsKeyedByTheName(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tofu": keyedRoot})
	proposal := w.proposed(w.editor().Rename(RenameRequest{Guest: "web", NewName: " www "}))
	w.wantInDiff(proposal, "moved.tofu", `notes = { www = "front"`, `vm.vm["www"].id`, `to   = proxmox_virtual_environment_file.user["www"]`,
		"from = terraform_data.disk[\"web-b\"]\n+  to   = terraform_data.disk[\"www-b\"]")
	w.wantText(string(proposal.After.Source("main.tofu")), "sizes = { web = 1024")
	if proposal.Changes[0].Impact != impact.Recreate {
		t.Errorf("its snippet is replaced, yet the guest's impact is %s", proposal.Changes[0].Impact)
	}
	for name, want := range map[string]string{"db": "already declared", "no good": "not a valid name", "": "give the new name"} {
		_, err := w.editor().Rename(RenameRequest{Guest: "web", NewName: name})
		w.wantText(fmt.Sprint(err), want)
	}
}

func TestReleaseKeepsWhatBelongsToTheGuest(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": keyedRoot})
	proposal := w.proposed(w.editor().Release("db"))
	keyed := []string{`proxmox_virtual_environment_file.user["db"]`, `terraform_data.disk["db-a"]`, `terraform_data.disk["db-b"]`}
	for _, address := range keyed {
		if !proposal.After.Releases(address) {
			t.Errorf("%s would be destroyed:\n%s", address, proposal.Diff)
		}
	}
}

func TestABlockThatCannotBeShownAppliedBlocksTheOldName(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	w.must(w.editor().Save(w.proposed(w.editor().Rename(RenameRequest{Guest: "till-02", NewName: "scale"}))))
	proposal := w.proposed(w.editor().Add(AddRequest{Name: "till-02"}))
	if !proposal.Blocked() || len(proposal.After.Moves()) > 0 {
		t.Errorf("with no state: %v\n%s", proposal.Findings, proposal.Diff)
	}
}

func TestBlocksWarnOfOtherEnvironments(t *testing.T) {
	w := exampleBench(t, "var-file-per-env")
	w.wantText(fmt.Sprint(w.proposed(w.editor().Rename(RenameRequest{Guest: "catalogue", NewName: "index"})).Findings), "envs/trial.tfvars")
	proposal := w.proposed(w.editor().Rename(RenameRequest{Guest: "live-loans", NewName: "live-lend"}))
	if len(proposal.Findings) > 0 || w.guestIn(proposal.After, "lend").Name != "live-lend" {
		t.Errorf("%v\n%s", proposal.Findings, proposal.Diff)
	}
}

func surveyWith(kind model.Kind, settings model.GuestConfig) *model.Survey {
	live := model.GuestConfig{
		"name": "old-01", "cores": "3", "memory": "3072", "tags": "legacy", "boot": "order=scsi0",
		"ide2":  "local-lvm:vm-777-cloudinit,media=cdrom",
		"scsi0": "local-lvm:vm-777-disk-0,size=44G", "net0": "virtio=BC:24:11:00:00:01,bridge=vmbr0",
		"ipconfig0": "ip=192.0.2.77/24,gw=192.0.2.1",
	}
	if kind == model.KindLXC {
		live = model.GuestConfig{
			"hostname": "old-01", "cores": "3", "memory": "3072", "unprivileged": "1", "ostype": "debian",
			"rootfs": "local-lvm:vm-777-disk-0,size=4G", "net0": "name=eth0,bridge=vmbr0,ip=192.0.2.77/24,gw=192.0.2.1",
		}
	}
	maps.Copy(live, settings)
	return &model.Survey{
		Snapshot: model.Snapshot{Guests: []model.LiveGuest{{VMID: 777, Kind: kind, Name: "old-01", Node: "alder", Status: "running"}}},
		Configs:  map[int]model.GuestConfig{777: live},
	}
}

func TestAdoptDescribesTheLiveGuestInEachShape(t *testing.T) {
	second := model.GuestConfig{"scsi1": "bulk:vm-777-disk-0,size=500G", "net1": "virtio=BC:24:11:00:00:02,bridge=vmbr7,tag=70"}
	shapes := []struct {
		fleet, id string
		kind      model.Kind
		settings  model.GuestConfig
	}{
		{"tfvars-map", "alder/777", model.KindVM, nil},
		{"tfvars-map", "alder/777", model.KindLXC, nil},
		{"tfvars-list-nested", "alder/777", model.KindVM, second},
		{"tfvars-json", "alder/777", model.KindVM, nil},
		{"module-per-vm", "alder/777", model.KindVM, model.GuestConfig{"scsi1": second["scsi1"]}},
		{"resource-per-vm", "alder/777", model.KindVM, nil},
		{"var-file-per-env", "alder/777", model.KindLXC, nil},
		{"variable-default", "alder/777", model.KindVM, nil},
		{"yaml-file", "alder/777", model.KindVM, model.GuestConfig{"scsi0": "local-lvm:vm-777-disk-0,size=20G"}},
		{"telmate-map", "alder/qemu/777", model.KindVM, nil},
	}
	for _, c := range sample(t, shapes) {
		t.Run(c.fleet+" "+string(c.kind), func(t *testing.T) {
			w := exampleBench(t, c.fleet)
			editor := w.editor()
			editor.Survey = surveyWith(c.kind, c.settings)
			proposal := w.proposed(editor.Adopt(AdoptRequest{VMID: 777}))
			got, live := w.guestIn(proposal.After, proposal.Guests[0]), editor.Survey.Configs[777].Spec(editor.Survey.Guests[0])
			outline := func(s model.Spec) string {
				return fmt.Sprint(s.Node, s.Cores, s.MemoryMB, s.Disks, len(s.NICs), s.IP())
			}
			if outline(got.Spec) != outline(live) || got.ImportID != c.id {
				t.Errorf("got %s as %s, want %s\n%s", outline(got.Spec), got.ImportID, outline(live), proposal.Diff)
			}
			w.wantText(fmt.Sprint(proposal.Findings), "DESTROY")
			if kept := w.proposed(editor.Adopt(AdoptRequest{VMID: 777, Keep: true})); kept.Changes[0].Impact == impact.Recreate {
				t.Errorf("it is recreated in spite of Keep, by %v", kept.Changes[0].ReplacePaths)
			}
		})
	}
}

func TestAdoptNeverDropsABlockToReachAnotherSetting(t *testing.T) {
	w := benchOf(t, map[string]string{"terraform.tfvars": "vms = {\n  web = { id = 101, ip = \"dhcp\" }\n}\n", "main.tf": `variable "vms" {
  type = map(object({ id = number, ip = optional(string), cloud_init = optional(bool, true), agent = optional(bool) }))
}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each  = var.vms
  name      = each.key
  vm_id     = each.value.id
  node_name = "alder"
  agent { enabled = coalesce(each.value.agent, true && each.value.cloud_init) }
  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
  }
  network_device { bridge = "vmbr0" }
  dynamic "initialization" {
    for_each = each.value.cloud_init ? [1] : []
    content {
      ip_config {
        ipv4 { address = each.value.ip }
      }
    }
  }
}`})
	editor := w.editor()
	editor.Survey = surveyWith(model.KindVM, model.GuestConfig{"agent": "0"})
	proposal := w.proposed(editor.Adopt(AdoptRequest{VMID: 777}))
	if got := w.guestIn(proposal.After, proposal.Guests[0]); got.Agent || !got.CloudInit {
		t.Errorf("it should have cloud-init and no agent:\n%s", proposal.Diff)
	}
}

func TestAdoptingAContainerForeseesTheRebootForItsConsole(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": `resource "proxmox_virtual_environment_container" "ct" {
  node_name = "alder"
  vm_id     = 101
  initialization { hostname = "ct" }
  disk { datastore_id = "local-lvm" }
  network_interface { name = "eth0" }
}`})
	for console, want := range map[string]bool{"": true, "1": false} {
		editor := w.editor()
		editor.Survey = surveyWith(model.KindLXC, model.GuestConfig{"console": console})
		proposal := w.proposed(editor.Adopt(AdoptRequest{VMID: 777}))
		change := proposal.Changes[0]
		if hedged := strings.Contains(fmt.Sprint(proposal.Findings), "may restart it"); hedged == want {
			t.Errorf("console=%q: got %v", console, proposal.Findings)
		}
		got := slices.ContainsFunc(change.Differences, func(d impact.Difference) bool { return attrpath.Within(d.Path, "console") })
		if got != want || want && change.Impact != impact.Restart {
			t.Errorf("console=%q: got %s by %v", console, change.Impact, change.Differences)
		}
	}
}

func TestAdoptRefusesWhatWouldBeDetached(t *testing.T) {
	w := exampleBench(t, "tfvars-map")
	editor := w.editor()
	_, err := editor.Adopt(AdoptRequest{VMID: 777})
	w.wantText(fmt.Sprint(err), "--offline")
	for slot, device := range map[string]string{"virtio1": "ceph:vm-777-disk-1,size=9G", "net1": "virtio=BC:24:11:00:00:02,bridge=vmbr7"} {
		editor.Survey = surveyWith(model.KindVM, model.GuestConfig{slot: device})
		if _, err := editor.Adopt(AdoptRequest{VMID: 777}); !errors.Is(err, model.ErrRefused) || !strings.Contains(err.Error(), "would detach") {
			t.Errorf("%s: %v", slot, err)
		}
	}
}
