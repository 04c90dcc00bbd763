package editing

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/forms"
)

func outline(form Form) string {
	var text strings.Builder
	for _, f := range form.Fields {
		line := fmt.Sprintf("%s=%s", f.Path, f.Text)
		for _, part := range []struct {
			shown bool
			text  string
		}{
			{!f.Written, "default"}, {f.Sensitive, "secret"}, {f.Fact != "", string(f.Fact)}, {f.Subject != "", "<" + string(f.Subject) + ">"},
			{f.Unit != 0, "in " + f.Unit.String()}, {f.Expression != "", "is " + f.Expression}, {f.Source != "", "from " + f.Source},
			{len(f.SharedWith) > 0, "with " + strings.Join(f.SharedWith, " ")}, {f.OnlyShared, "only shared"},
		} {
			if part.shown {
				line += " | " + part.text
			}
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

func TestFormFields(t *testing.T) {
	for _, c := range []struct{ fleet, guest, want string }{
		{"tfvars-map", "oven-sim", `cores=2 | default | cores
memory=8192 | memory_mb | in 1M | is 8 * 1024
disk_size=120 | disk_gb | in 1G
ip_address=192.0.2.40/24 | ip
gateway=192.0.2.1 | gateway
node_name=birch | node | <node>
vm_id=340 | vmid
tags=role-batch, night | tags | <tag>`},
		{"locals-merge-module", "pump", `disk_size=6 | default | disk_gb | in 1G | from local.usual.disk_size (main.tf:28) | with sprinkler`},
		{"tfvars-list-nested", "tally", `disks=
disks.0=
disks.0.store=local-lvm | <datastore>
disks.0.size_gb=16 | disk_gb | in 1G
nics=
nics.0=
nics.0.bridge=vmbr0 | <bridge>
nics.0.vlan= | default`},
		{"variable-default", "lights", `ram_gb=1.5 | memory_mb | in 1G`},
		{"locals-map", "forecast", `node=heron | node | <node> | is var.big_node | from big_node (providers.tf:21)`},
		{"locals-map", "forecast",
			`gateway=203.0.113.1 | default | gateway | from local.subnet (vms.tf:2) | with gauge-1 gauge-2 siren | only shared`},
		{"yaml-file", "climate",
			`node_name=gallery1 | node | <node> | is a YAML alias | from vms.audio-guide.node_name (fleet.yaml:8) | with audio-guide`},
		{"count-scalars", "drone-01", `memory.dedicated=3072 | memory_mb | in 1M | is var.drone_memory ` +
			`| from drone_memory (terraform.tfvars:6) | with drone-02 drone-03 | only shared`},
	} {
		w := exampleBench(t, c.fleet)
		form, err := w.editor().Form(c.guest)
		w.must(err)
		if got := outline(form); !strings.Contains("\n"+got, "\n"+c.want+"\n") {
			t.Errorf("%s lacks\n%s\nin\n%s", c.guest, c.want, got)
		}
	}
}

func TestFormNamesShadowedFiles(t *testing.T) {
	w := exampleBench(t, "tfvars-precedence")
	form, err := w.editor().Form("helm-0")
	w.must(err)
	want := []model.Location{{File: "Trial.auto.tfvars", Line: 1}, {File: "terraform.tfvars", Line: 6}, {File: "main.tf", Line: 38}}
	if diff := cmp.Diff(want, form.Shadowed); diff != "" {
		t.Error(diff)
	}
}

func TestVariablesFormHidesSecretsAndTheFleet(t *testing.T) {
	want := "proxmox_endpoint=https://pve.example.com:8006/\nproxmox_api_token= | secret\ndefault_node=alder | default\n"
	if diff := cmp.Diff(want, outline(exampleBench(t, "tfvars-map").editor().VariablesForm())); diff != "" {
		t.Error(diff)
	}
}

// sectionsOf lists the values of a form by section.
func sectionsOf(form Form) (lines []string) {
	for _, section := range forms.Sections() {
		line := ""
		for _, f := range form.Fields {
			if f.Section == section && f.Kind != ObjectField && (f.Depth == 0 || f.Kind < ObjectField) {
				line += " " + f.Path
			}
		}
		if line != "" {
			lines = append(lines, string(section)+":"+line)
		}
	}
	return lines
}

func TestAFieldsSectionComesFromWhatItFeeds(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": `
variable "kisten" {
  type = map(object({
    nummer  = number
    kerne   = number
    klasse  = string
    wo      = string
    disk    = string
    segment = optional(number)
    platten = optional(list(object({ gross = number })), [])
    start   = object({ wer = string, adresse = string })
    ipv6    = optional(object({ address = string }))
    notiz   = optional(string)
  }))
  default = { a = { nummer = 101, kerne = 2, klasse = "s", wo = "pve1", disk = "vmbr0", start = { wer = "ops", adresse = "dhcp" } } }
}
resource "proxmox_virtual_environment_vm" "vm" {
  for_each    = var.kisten
  name        = each.key
  vm_id       = each.value.nummer
  node_name   = each.value.wo
  description = each.value.notiz
  cpu { cores = each.value.kerne }
  memory { dedicated = { s = 1024, l = 4096 }[each.value.klasse] }
  network_device {
    bridge  = each.value.disk
    vlan_id = each.value.segment
  }
  dynamic "disk" {
    for_each = each.value.platten
    content { size = disk.value.gross }
  }
  initialization {
    user_account { username = each.value.start.wer }
    ip_config {
      ipv4 { address = each.value.start.adresse }
    }
  }
}`})
	form, err := w.editor().Form("a")
	w.must(err)
	want := []string{
		"size: kerne klasse memory_mb", "disks: platten disk_gb", "network: disk segment start.adresse ipv6.address gateway",
		"placement: nummer wo", "cloud-init: start.wer", "other: notiz tags",
	}
	if diff := cmp.Diff(want, sectionsOf(form)); diff != "" {
		t.Error(diff)
	}
	for _, f := range form.Fields {
		if f.Path == "ipv6.address" && f.Required || f.Path == "start.wer" && !f.Required || f.Path == "nummer" && !f.Risky {
			t.Errorf("got %+v", f)
		}
	}
}

func TestTelmatesFieldsHaveSectionsToo(t *testing.T) {
	w := exampleBench(t, "telmate-map")
	form, err := w.editor().Form(w.editor().Root.Guests()[0].Address)
	w.must(err)
	want := []string{
		"size: vm_cores vm_memory", "disks: disk_size", "network: ipconfig", "placement: target_node vmid", "other: vm_name tags",
	}
	if diff := cmp.Diff(want, sectionsOf(form)); diff != "" {
		t.Error(diff)
	}
}
