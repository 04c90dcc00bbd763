package editing

import (
	"strings"
	"testing"
)

func TestACopySaysWhatItDoesNotGetFromAnOverrideFile(t *testing.T) {
	const vm = "resource \"proxmox_virtual_environment_vm\" \"web\" {\n"
	block := vm + "  name = \"web\"\n  node_name = \"pve1\"\n  lifecycle {\n    ignore_changes = [tags]\n  }\n}\n"
	shared := vm + "  for_each = { web = {} }\n  name = each.key\n  node_name = \"pve1\"\n}\n"
	for _, c := range []struct{ main, override, want string }{
		{block, vm + "  on_boot = false\n  memory {\n    dedicated = 4096\n  }\n}\n", "on_boot (override.tf:2) and memory (override.tf:3)"},
		{block, vm + guardLines + "\n}\n", "lifecycle (override.tf:2)"},
		{block, "", ""},
		{shared, vm + "  on_boot = false\n}\n", ""},
		{"module \"web\" {\n  source = \"./vm\"\n  name = \"web\"\n}\n", "module \"web\" {\n  node = \"pve2\"\n}\n", "node (override.tf:2)"},
	} {
		w := benchOf(t, map[string]string{
			"main.tf": c.main, "override.tf": c.override,
			"vm/main.tf": "variable \"name\" {}\nvariable \"node\" { default = \"pve1\" }\n" + vm + "name = var.name\nnode_name = var.node\n}\n",
		})
		got := w.proposed(w.editor().Add(AddRequest{Name: "api", Like: "web"})).finding("copy-not-overridden").Message
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("with %q: got %q, want %q", c.override, got, c.want)
		}
	}
}
