package overview

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/config"
)

const applied = `
locals {
  memory = { same = 1024, grown = 1024, broken = 1024, old = 1024, dropped = 1024 }
}

resource "proxmox_virtual_environment_vm" "app" {
  for_each  = local.memory
  name      = "app"
  node_name = "pve1"
  memory { dedicated = each.value }
}

resource "proxmox_virtual_environment_vm" "kept" {
  node_name = "pve1"
}
`

func load(t *testing.T, text string) *config.Root {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	root, err := config.Load(config.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func appliedState(t *testing.T) *model.State {
	state := &model.State{}
	for _, guest := range load(t, applied).Guests() {
		state.Guests = append(state.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec, Tainted: guest.Key == "broken"})
	}
	return state
}

func standings(views model.Views) map[string]string {
	found := map[string]string{}
	for _, member := range model.Join(views) {
		found[strings.TrimPrefix(member.Address(), model.TypeVM+".")] = strings.TrimSpace(string(member.Sync) + " " + member.Edit)
	}
	return found
}

func TestSaysWhatAnApplyWouldDoToEachGuest(t *testing.T) {
	edited, _, _ := strings.Cut(applied, `resource "proxmox_virtual_environment_vm" "kept"`)
	edited = strings.NewReplacer("grown = 1024", "grown = 2048", "old =", "renamed =", "dropped =", "added =").Replace(edited) + `
moved {
  from = proxmox_virtual_environment_vm.app["old"]
  to   = proxmox_virtual_environment_vm.app["renamed"]
}

removed {
  from = proxmox_virtual_environment_vm.kept
  lifecycle { destroy = false }
}`
	want := map[string]string{
		`app["same"]`: "in sync", `app["grown"]`: "edited restart", `app["broken"]`: "edited recreate", `app["renamed"]`: "edited move",
		`app["added"]`: "to create", `app["dropped"]`: "to destroy", "kept": "to release",
	}
	if diff := cmp.Diff(want, standings(Written(load(t, edited), appliedState(t)))); diff != "" {
		t.Error(diff)
	}
}

func TestDestroysNothingThatTheFilesMayStillHold(t *testing.T) {
	fromData := strings.Replace(applied, "for_each  = local.memory", "for_each = data.external.fleet.result", 1)
	unknown := load(t, fromData+`data "external" "fleet" {}`)
	for name, root := range map[string]*config.Root{"no root": nil, "unknown keys": unknown} {
		if got := standings(Written(root, appliedState(t)))[`app["same"]`]; got != string(model.RecordedOnly) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestDriftThatTheFilesTookOverIsInSync(t *testing.T) {
	const guest = `resource "proxmox_virtual_environment_vm" "app" {
  node_name = "pve1"
  vm_id     = 101
  memory { dedicated = 1024 }
  cpu { type = "host" }
  disk {
    interface = "scsi0"
    size      = 20
    ssd       = false
  }
}`
	recorded := load(t, guest).Guests()[0]
	state := &model.State{Guests: []model.RecordedGuest{{Resource: recorded.Resource, Spec: recorded.Spec}}}
	for want, edits := range map[string][]string{
		"drifted":        nil,
		"in sync":        {"1024", "4096", "= 20", "= 30", `"host"`, `"kvm64"`},
		"edited update":  {"1024", "4096", "= 20", "= 30", `"host"`, `"kvm64"`, "= false", "= true"},
		"edited restart": {"1024", "8192", "= 20", "= 30"},
	} {
		views := Written(load(t, strings.NewReplacer(edits...).Replace(guest)), state)
		views.Snapshot = &model.Snapshot{Guests: []model.LiveGuest{{VMID: 101, Kind: model.KindVM, Node: "pve1", Status: "running"}}}
		views.Configs = map[int]model.GuestConfig{101: {"memory": "4096", "cpu": "kvm64", "scsi0": "local-lvm:vm-101-disk-0,size=30G"}}
		if got := standings(views)["app"]; got != want {
			t.Errorf("after the edits %q: got %q, want %q", edits, got, want)
		}
	}
}

func TestAGuestIsEditedThroughItsTriggerOrSnippet(t *testing.T) {
	const root = `
resource "terraform_data" "source" { triggers_replace = ["noble.img", null, 8] }

resource "proxmox_virtual_environment_file" "setup" {
  node_name    = "pve1"
  datastore_id = "local"
  source_raw {
    file_name = "setup.yaml"
    data      = "first"
  }
  # guard
}

resource "proxmox_virtual_environment_vm" "template" {
  node_name = "pve1"
  lifecycle { replace_triggered_by = [terraform_data.source] }
}

resource "proxmox_virtual_environment_vm" "app" {
  node_name = "pve1"
  initialization { user_data_file_id = proxmox_virtual_environment_file.setup.id }
}`
	text := func(text string) model.Value { return model.Value{Text: text} }
	state := &model.State{}
	for _, resource := range load(t, root).Resources() {
		if spec, isGuest := model.SpecOf(resource); isGuest {
			if resource.Attributes.Has("initialization") {
				resource.Attributes["initialization.0.user_data_file_id"] = text("local:snippets/setup.yaml")
			}
			state.Guests = append(state.Guests, model.RecordedGuest{Resource: resource, Spec: spec})
			continue
		}
		if resource.Type == "terraform_data" {
			resource.Attributes = model.Attributes{
				"id": text("7c0f"), "triggers_replace.value.0": text("noble.img"),
				"triggers_replace.value.2": text("8"), "triggers_replace.type.0": text("tuple"),
			}
		}
		state.Others = append(state.Others, resource)
	}
	for _, c := range []struct {
		edits         []string
		template, app string
	}{
		{nil, "in sync", "in sync"},
		{[]string{"noble.img", "plucky.img"}, "edited recreate", "in sync"},
		{[]string{"null, 8", "null"}, "edited recreate", "in sync"},
		{[]string{`"noble.img"`, "uuid()"}, "in sync", "in sync"},
		{[]string{"first", "second"}, "in sync", "edited recreate"},
		{[]string{"first", "second", "# guard", "lifecycle { ignore_changes = [source_raw] }"}, "in sync", "in sync"},
	} {
		got := standings(Written(load(t, strings.NewReplacer(c.edits...).Replace(root)), state))
		if got["template"] != c.template || got["app"] != c.app {
			t.Errorf("after the edits %q: %v", c.edits, got)
		}
	}
}

func TestAPendingEditFollowsTheProvidersVersion(t *testing.T) {
	const root = `terraform {
  required_providers {
    proxmox = { source = "bpg/proxmox", version = "%s" }
  }
}
resource "proxmox_virtual_environment_vm" "app" {
  node_name = "pve1"
  network_device { vlan_id = %d }
}`
	for constraint, want := range map[string]string{"~> 0.83.0": "restart", ">= 0.83": "update", "0.50.0": "unknown"} {
		guest := load(t, fmt.Sprintf(root, constraint, 10)).Guests()[0]
		state := &model.State{Guests: []model.RecordedGuest{{Resource: guest.Resource, Spec: guest.Spec}}}
		if got := Written(load(t, fmt.Sprintf(root, constraint, 20)), state).Edits[guest.Address]; got != want {
			t.Errorf("%s: got %q, want %q", constraint, got, want)
		}
	}
}
