package image

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/workflow/overview"
)

const files = `resource "proxmox_virtual_environment_download_file" "debian" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "vztmpl"
  url          = "https://images.example.invalid/debian-12.tar.zst"
}

resource "proxmox_virtual_environment_vm" "template" {
  name      = "noble"
  vm_id     = 9000
  node_name = "pve1"
  template  = true
  disk {
    interface = "scsi0"
    file_id   = "local:iso/noble-1.img"
  }
}

resource "proxmox_virtual_environment_vm" "web" {
  name      = "web"
  vm_id     = 101
  node_name = "pve1"
  clone {
    vm_id = 9000 # web
  }
}

resource "proxmox_vm_qemu" "db" {
  name        = "db"
  vmid        = 102
  target_node = "pve1"
  clone       = "noble" # db
}

resource "proxmox_virtual_environment_container" "box" {
  vm_id     = 103
  node_name = "pve1"
  operating_system {
    template_file_id = proxmox_virtual_environment_download_file.debian.id
  }
}
`

func load(t *testing.T, source string) *config.Root {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	root, err := config.Load(config.Options{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// applied returns the state and the cluster that the files above lead to.
func applied(t *testing.T) (*model.State, *model.Survey) {
	const volume = "local:vztmpl/debian-12.tar.zst"
	root, state, survey := load(t, files), &model.State{}, &model.Survey{Configs: map[int]model.GuestConfig{}}
	for _, resource := range root.Resources() {
		resource.Attributes = maps.Clone(resource.Attributes)
		spec, isGuest := model.SpecOf(resource)
		if !isGuest {
			resource.Attributes["id"] = model.Value{Text: volume}
			state.Others = append(state.Others, resource)
			continue
		}
		if spec.Kind == model.KindLXC {
			resource.Attributes["operating_system.0.template_file_id"] = model.Value{Text: volume}
		}
		state.Guests = append(state.Guests, model.RecordedGuest{Resource: resource, Spec: spec})
		survey.Guests = append(survey.Guests, model.LiveGuest{VMID: spec.VMID, Name: spec.Name, Node: "pve1", Template: spec.Template})
		survey.Configs[spec.VMID] = model.GuestConfig{"meta": "creation-qemu=9.2.0,ctime=1700000000"}
	}
	return state, survey
}

func TestWhichGuestsRunAnOldImage(t *testing.T) {
	set := func(vmid int, key, value string) func(*model.State, *model.Survey) {
		return func(_ *model.State, survey *model.Survey) { survey.Configs[vmid][key] = value }
	}
	for name, test := range map[string]struct {
		old, edited string
		change      func(*model.State, *model.Survey)
		// want is for the bpg clone, the Telmate clone and the container.
		want string
	}{
		"nothing changed":      {want: "current current current"},
		"template built again": {change: set(9000, "meta", "ctime=1800000000"), want: "old old current"},
		"template to be built": {old: "noble-1", edited: "noble-2", want: "old old current"},
		"another template":     {old: "9000 # web", edited: "9001", want: "old current current"},
		"another name":         {old: `"noble" # db`, edited: `"plucky"`, want: "current old current"},
		"another download":     {old: "debian-12", edited: "debian-13", want: "current current old"},
		"linked to another":    {change: set(101, "scsi0", "ceph:base-8000-disk-0/vm-101-disk-0,size=8G"), want: "old current current"},
		"no creation time":     {change: set(9000, "meta", ""), want: "unknown unknown current"},
		"template not read":    {change: func(_ *model.State, s *model.Survey) { delete(s.Configs, 9000) }, want: "unknown unknown current"},
		"template by reference": {
			old: "9000 # web", edited: "proxmox_virtual_environment_vm.template.id",
			change: set(9000, "meta", "ctime=1800000000"), want: "old old current",
		},
		"imported": {change: func(state *model.State, survey *model.Survey) {
			for _, guest := range state.Guests {
				delete(guest.Attributes, "clone.0.vm_id")
			}
			survey.Configs[101]["meta"] = "ctime=1600000000"
		}, want: "unknown current current"},
	} {
		state, survey := applied(t)
		if test.change != nil {
			test.change(state, survey)
		}
		root := load(t, strings.Replace(files, test.old, test.edited, 1))
		views := overview.Written(root, state)
		views.Snapshot = &survey.Snapshot
		verdicts := Of(root, state, model.Join(views), survey.Configs)
		var got []string
		for _, address := range []string{model.TypeVM + ".web", model.TypeTelmateVM + ".db", model.TypeContainer + ".box"} {
			got = append(got, string(verdicts[address].Age))
		}
		if strings.Join(got, " ") != test.want || len(verdicts) != len(got) {
			t.Errorf("%s: got %v, want %s", name, verdicts, test.want)
		}
	}
}
