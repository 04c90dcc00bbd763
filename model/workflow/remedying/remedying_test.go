package remedying

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
	"pvefleet/model/review"
	"pvefleet/model/workflow/editing"
)

// root declares what the recordings were planned from, as far as the remedies touch it.
const root = `variable "workloads" {
  type = map(object({
    cores = optional(number, 2), memory = optional(number, 4096), node = optional(string, "pve1"), tags = optional(list(string), [])
  }))
}
variable "ssh_public_keys" { default = ["ssh-ed25519 FAKEKEYTWO ops@example.invalid"] }
variable "vendor_packages" { default = "curl" }

resource "proxmox_virtual_environment_file" "vendor_data" {
  for_each  = var.workloads
  node_name = each.value.node
  source_raw {
    data = var.vendor_packages
  }
}

resource "proxmox_virtual_environment_vm" "workload" {
  for_each  = var.workloads
  name      = each.key
  node_name = each.value.node
  tags      = each.value.tags
  cpu {
    cores = each.value.cores
  }
  memory {
    dedicated = each.value.memory
  }
  initialization {
    vendor_data_file_id = proxmox_virtual_environment_file.vendor_data[each.key].id
    user_account {
      keys = var.ssh_public_keys
    }
  }
}
`

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func editorOn(t *testing.T, workloads string) editing.Editor {
	dir := t.TempDir()
	for name, text := range map[string]string{"main.tf": root, "terraform.tfvars": "workloads = {\n  " + workloads + "\n}\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return editing.Editor{Root: must[*config.Root](t)(config.Load(config.Options{Dir: dir})), Folder: journal.Folder(t.TempDir())}
}

func saved(t *testing.T, editor editing.Editor, proposal *editing.Proposal) editing.Editor {
	if err := editor.Save(proposal); err != nil {
		t.Fatal(err)
	}
	editor.Root = must[*config.Root](t)(config.Load(config.Options{Dir: editor.Root.Dir()}))
	if editor.Root.Fingerprint() != proposal.After.Fingerprint() {
		t.Error("the saved files do not have the proposal's fingerprint, by which the Plan tab knows to plan again")
	}
	return editor
}

// offered returns the remedies of one kind that a recording's review offers for its VMs.
func offered(t *testing.T, scenario string, kind review.RemedyKind) (remedies []review.Remedy) {
	file := must[*os.File](t)(os.Open("../../../testdata/recordings/" + scenario + "/plan.json"))
	defer file.Close()
	for _, change := range review.Of(must[*review.Plan](t)(review.Parse(file)), review.Context{}).Changes {
		for _, remedy := range change.Remedies {
			if remedy.Kind == kind && change.Type == model.TypeVM {
				remedies = append(remedies, remedy)
			}
		}
	}
	return remedies
}

func TestEachRemedyIsAnEdit(t *testing.T) {
	const three = "db-01 = {}\n  web-01 = {}\n  web-02 = {}"
	for _, c := range []struct {
		scenario  string
		kind      review.RemedyKind
		workloads string
		want      []string
	}{
		{"rename-without-moved", review.RemedyMove, "web-09 = {}", []string{
			`+  from = proxmox_virtual_environment_vm.workload["web-02"]`, `= proxmox_virtual_environment_vm.workload["web-09"]`,
			`file.vendor_data["web-02"]`,
		}},
		{"drift-changed", review.RemedyAccept, three, []string{"cores = 8", "memory = 16384", `"hand-edited"`}},
		{"drift-migrated", review.RemedyAccept, three, []string{`+  db-01 = { node = "pve3" }`}},
		{"vm-cores", review.RemedyRevert, "web-01 = { cores = 4 }", []string{"+  web-01 = { cores = 2 }"}},
		{"vm-node", review.RemedyRevert, `web-01 = { node = "pve3" }`, []string{`+  web-01 = { node = "pve1" }`}},
		{"ssh-key-change", review.RemedyRevert, three, []string{`+ssh_public_keys = ["ssh-ed25519 FAKEKEYONE`}},
		{"vendor-data-change", review.RemedyIgnore, three, []string{"ignore_changes = [initialization[0].vendor_data_file_id]"}},
	} {
		t.Run(c.scenario, func(t *testing.T) {
			editor := editorOn(t, c.workloads)
			proposal := must[*editing.Proposal](t)(Propose(editor, offered(t, c.scenario, c.kind)))
			for _, text := range c.want {
				if !strings.Contains(proposal.Diff, text) {
					t.Errorf("no %s in:\n%s", text, proposal.Diff)
				}
			}
			undo := must[*editing.Proposal](t)(saved(t, editor, proposal).Undo())
			if len(undo.Files) != len(proposal.Files) {
				t.Errorf("the remedy changed %v, and its undo %v", proposal.Files, undo.Files)
			}
		})
	}
}

func TestAcceptedDriftShowsOnlyWhatFollowsFromIt(t *testing.T) {
	editor := editorOn(t, "db-01 = {}\n  web-01 = {}")
	if resized := must[*editing.Proposal](t)(Propose(editor, offered(t, "drift-changed", review.RemedyAccept))); len(resized.Changes) > 0 {
		t.Errorf("the cluster has these values already: %+v", resized.Changes)
	}
	// The VM's snippet is on its node, and moves with it.
	migrated := must[*editing.Proposal](t)(Propose(editor, offered(t, "drift-migrated", review.RemedyAccept)))
	if len(migrated.Changes) != 1 || !migrated.Changes[0].LosesData() {
		t.Errorf("the recreation through the snippet is hidden: %+v", migrated.Changes)
	}
}

func TestRevertUndoesOnlyTheEditThatIsTheCause(t *testing.T) {
	editor := editorOn(t, "db-01 = {}\n  web-01 = {}\n  web-02 = {}")
	cascade, removal := offered(t, "vendor-data-change", review.RemedyRevert), offered(t, "vm-remove", review.RemedyRevert)

	editor = saved(t, editor, must[*editing.Proposal](t)(editor.SetVariables([]editing.Assignment{{Field: "vendor_packages", Text: "htop"}})))
	if undo := must[*editing.Proposal](t)(Propose(editor, cascade)); !strings.HasPrefix(undo.Summary, "undo") {
		t.Errorf("a snippet's text was reverted by %q", undo.Summary)
	}

	editor = saved(t, editor, must[*editing.Proposal](t)(editor.Remove(editing.RemoveRequest{Guests: []string{"web-02"}})))
	if undo := must[*editing.Proposal](t)(Propose(editor, removal)); !strings.Contains(undo.Diff, "+  web-02 = {}") {
		t.Errorf("a removal was reverted by:\n%s", undo.Diff)
	}
	if _, err := Propose(editor, cascade[:1]); !errors.Is(err, model.ErrRefused) {
		t.Errorf("with another edit on top, got %v", err)
	}
}
