package editing

import (
	"fmt"
	"strings"
	"testing"

	"pvefleet/model"
)

func TestABlockerNamesTheLineOnDisk(t *testing.T) {
	w := caseBench(t, "reference-line-is-wrong")
	w.write("main.tf", w.files()["main.tf"]+"\nresource \"terraform_data\" \"dns\" {\n  input = proxmox_virtual_environment_vm.web.name\n}\n")
	proposal := w.proposed(removing("web")(w.editor()))
	if got := proposal.finding("still-referenced").Message; !strings.Contains(got, "main.tf:11 and main.tf:15") {
		t.Errorf("got %q", got)
	}
	if got := proposal.finding("invalid-expression").Fix; !strings.Contains(got, "main.tf:15") {
		t.Errorf("got %q", got)
	}
}

func TestSeveralGuestsAtOnceKeepTheBlocksThatASwitchWouldDrop(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals { vms = { a = { init = true }, b = { init = true } } }\n" + vmWith(
		"for_each = local.vms", "name = each.key", "agent { enabled = each.value.init }",
		"dynamic \"initialization\" {\nfor_each = each.value.init ? [1] : []\ncontent { datastore_id = \"local\" }\n}")})
	d := w.editor().newDraft()
	next, err := d.reassign(map[string]string{d.root.Guests()[0].Address: "false", d.root.Guests()[1].Address: "false"},
		func(model.Guest) string { return "agent.0.enabled" })
	if err != nil || len(next.changes()) > 0 {
		t.Errorf("cloud-init was switched off for the agent's sake: %v", err)
	}
}

func TestAKeyThatIsTooLongForYAMLIsBlamedOnTheName(t *testing.T) {
	w := benchOf(t, map[string]string{
		"main.tf": vmWith(`for_each = yamldecode(file("vms.yaml"))`, "name = each.key", "vm_id = each.value.id"), "vms.yaml": "web:\n  id: 101\n",
	})
	long := strings.Repeat("a", 1025)
	for _, edit := range []operation{adding(long, "web"), renamingTo("web", long)} {
		if _, err := edit(w.editor()); !strings.Contains(fmt.Sprint(err), "at most 1024 characters") {
			t.Errorf("got %v", err)
		}
	}
	w.proposed(adding(long[1:], "web")(w.editor()))
}
