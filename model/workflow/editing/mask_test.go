package editing

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func benchWithSecrets(t *testing.T) workbench {
	return benchOf(t, map[string]string{
		"main.tf": `variable "vms" {}
variable "db_password" {
  validation {
    condition     = var.db_password != "leakword"
    error_message = "Not ${var.db_password}."
  }
}
variable "login" { sensitive = true }
variable "join" { sensitive = true }
resource "proxmox_virtual_environment_vm" "vm" {
  for_each    = var.vms
  name        = each.key
  node_name   = "pve1"
  description = "db ${var.db_password} ${each.value.notes}"
}
resource "proxmox_virtual_environment_vm" "solo" {
  name        = "solo"
  node_name   = "pve1"
  kvm_arguments = <<-EOT
    ${var.login} K3S_TOKEN=leak-template
  EOT
  initialization {
    user_account { password = coalesce(var.db_password, "leak-fallback") }
  }
}
`,
		"terraform.tfvars": `# join = "leak-old-join"
db_password = "leak-before"
login       = "root"
join        = "leak-join"
vms = {
  root = {
    # password = "leak-comment"
    notes = "see https://ops:leak-url@example.com/ and TOKEN=leak-note"
    env   = ["TZ=UTC", "POSTGRES_PASSWORD=leak-list"]
    pairs = [{ name = "DB_PASSWORD", value = "leak-pair" }]
    passwords = { alice = "leak-map" }
    data  = <<-EOT
      password: leak-heredoc
      runcmd: [K3S_TOKEN=leak-command sh]
      chpasswd:
        list: |
          ops:leak-chpasswd
    EOT
  }
}
`})
}

func TestNoEditShowsASecret(t *testing.T) {
	w := benchWithSecrets(t)
	editor := w.editor()
	setPassword := func(text string) *Proposal {
		return w.proposed(editor.SetVariables([]Assignment{{Field: "db_password", Text: text}}))
	}
	removal := w.proposed(editor.Remove(RemoveRequest{Guests: []string{"root"}}))
	proposals := map[string]*Proposal{
		"remove": removal, "remove a block": w.proposed(editor.Remove(RemoveRequest{Guests: []string{"solo"}})),
		"a variable": setPassword("leak-after"), "a plain word": setPassword("leakword"),
		"a new note": w.proposed(editor.Set(setRequest("root", "notes=admin password: leak-typed"))),
	}
	w.must(editor.Save(removal))
	proposals["undo"] = w.proposed(w.editor().Undo())
	for name, p := range proposals {
		said, err := json.Marshal([]any{p.Summary, p.Diff, p.Changes, p.Findings})
		if w.must(err); p.Diff == "" || strings.Contains(string(said), "leak") {
			t.Errorf("%s shows a secret: %s", name, said)
		}
	}
	for _, kept := range []string{"-  root = {", `["TZ=UTC", "POSTGRES_PASSWORD=(sensitive)"]`, "password: (sensitive)\n", "example.com/"} {
		w.wantInDiff(removal, kept)
	}
}

func TestAGuestNamedLikeASecretHidesOnlyItsSecrets(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": `locals {
  nodes = { api-token = "pve1", web = "pve1" }
  vms = {
    secrets = { node = "pve2", tags = ["prod"], password = "leak-text", admin_pass = 771177 }
  }
}
` + vmWith("for_each = local.nodes", "name = each.key", "node_name = each.value") +
		blockOf("proxmox_vm_qemu", "for_each = local.vms", "name = each.key", "target_node = each.value.node")})
	moved := w.proposed(w.editor().Set(setRequest("api-token", "node=pve3")))
	w.wantInDiff(moved, `{ api-token = "pve3", web = "pve1" }`)
	w.wantInDiff(moved, `{ node = "pve2", tags = ["prod"], password = (sensitive), admin_pass = (sensitive) }`)
	if moved.Changes[0].Node != "pve1" {
		t.Errorf("got the node %q", moved.Changes[0].Node)
	}
}

func TestTheDiffOfALongFileMasksItsContext(t *testing.T) {
	entries := forEach(30, func(i int) string {
		return fmt.Sprintf("  vm-%d = { # token = \"leak-%[1]d\"\n    memory = 512\n    password = \"leak\"\n  }\n", i)
	})
	w := benchOf(t, map[string]string{"main.tf": "locals {\nvms = {\n" + entries + "}\n}\n" +
		vmWith("for_each = local.vms", "name = each.key", nested("memory", "dedicated = each.value.memory"))})
	diff := w.proposed(w.editor().Set(setRequest("vm-15", "memory=1G"))).Diff
	if strings.Contains(diff, "leak") || strings.Count(diff, "(sensitive)") != 4 || !strings.Contains(diff, "+    memory = 1024") {
		t.Errorf("got\n%s", diff)
	}
}
