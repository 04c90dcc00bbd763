package overview

import (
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
	unknown := load(t, strings.Replace(applied, "for_each  = local.memory", "for_each = data.external.fleet.result", 1)+`data "external" "fleet" {}`)
	for name, root := range map[string]*config.Root{"no root": nil, "unknown keys": unknown} {
		if got := standings(Written(root, appliedState(t)))[`app["same"]`]; got != string(model.RecordedOnly) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
