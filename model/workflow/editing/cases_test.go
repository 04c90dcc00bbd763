package editing

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/solve"
)

func TestABlockerNamesTheLineOnDisk(t *testing.T) {
	w := caseBench(t, "reference-line-is-wrong")
	w.write("main.tf", w.files()["main.tf"]+"\nresource \"terraform_data\" \"dns\" {\n  input = proxmox_virtual_environment_vm.web.name\n}\n")
	proposal := w.proposed(removeEdit("web")(w.editor()))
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
	next, err := solve.Reassign(d, map[string]string{d.Root.Guests()[0].Address: "false", d.Root.Guests()[1].Address: "false"},
		func(model.Guest) string { return "agent.0.enabled" })
	if err != nil || len(next.Changes()) > 0 {
		t.Errorf("cloud-init was switched off for the agent's sake: %v", err)
	}
}

func TestAKeyThatIsTooLongForYAMLIsBlamedOnTheName(t *testing.T) {
	w := benchOf(t, map[string]string{
		"main.tf": vmWith(`for_each = yamldecode(file("vms.yaml"))`, "name = each.key", "vm_id = each.value.id"), "vms.yaml": "web:\n  id: 101\n",
	})
	long := strings.Repeat("a", 1025)
	for _, edit := range []operation{addEdit(long, "web"), renamingTo("web", long)} {
		if _, err := edit(w.editor()); !strings.Contains(fmt.Sprint(err), "at most 1024 characters") {
			t.Errorf("got %v", err)
		}
	}
	w.proposed(addEdit(long[1:], "web")(w.editor()))
}

// wantEdit saves an edit that must not be blocked, and looks in the files, whose spacing it ignores. A text after "!" must not be there.
func (w workbench) wantEdit(edit operation, texts ...string) *Proposal {
	w.Helper()
	editor := w.editor()
	proposal := w.proposed(edit(editor))
	w.must(editor.Save(proposal))
	files := w.files()
	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		all.WriteString(name + ": " + strings.Join(strings.Fields(files[name]), " ") + "\n")
	}
	for _, text := range texts {
		if text, unwanted := strings.CutPrefix(text, "!"); strings.Contains(all.String(), text) == unwanted {
			w.Errorf("%q is there: %v, after %s, in\n%s%v", text, unwanted, proposal.Summary, all.String(), proposal.Findings)
		}
	}
	return proposal
}

func TestAValueGoesToTheVariableThatOnlyItsGuestReads(t *testing.T) {
	w := caseBench(t, "set-orphans-variable")
	w.wantEdit(changing("solo", "memory_mb=4096", false), "dedicated = var.memory", "memory = 4096")
	w.wantEdit(changing("solo", "memory.dedicated=8G", false), "dedicated = var.memory", "memory = 8192")

	benchOf(t, map[string]string{"main.tf": `locals { ip = "10.0.0.5" }` + "\n" + vmWith(`name = "web"`, addressFrom(`"${local.ip}/24"`))}).
		wantEdit(changing("web", "ip=10.1.0.9/16", false), `ip = "10.1.0.9"`, `"${local.ip}/16"`)

	sizeTable := "locals { sizes = { large = 8 } }\n" + vmWith(`name = "web"`, "cpu { cores = local.sizes.large }")
	benchOf(t, map[string]string{"main.tf": sizeTable}).
		wantEdit(changing("web", "cores=2", false), "large = 8", "cores = 2")

	web := vmWith(`name = "web"`, "memory { dedicated = var.gb * 1024 }", "cpu { cores = local.cores.web }") +
		"variable \"gb\" { default = 2 }\nlocals { cores = { web = 1, db = 2 } }\n"
	other := func(lines ...string) string { return strings.Replace(vmWith(lines...), `"vm" {`, `"db" {`, 1) }
	for name, test := range map[string]struct{ more, assignment, want string }{
		"in another unit":         {"", "memory_mb=4G", "default = 4"},
		"that an output reads":    {`output "a" { value = var.gb } # var.gb`, "memory_mb=4G", "default = 4"},
		"under the guest's key":   {other(`name = "db"`, "cpu { cores = local.cores.db }"), "cores=6", "web = 6"},
		"not one of two guests":   {other(`name = "db"`, "cpu { cores = var.gb }"), "memory_mb=4G", "dedicated = 4096"},
		"nor the provider's":      {`provider "proxmox" { endpoint = var.gb }`, "memory_mb=4G", "dedicated = 4096"},
		"nor one switched off":    {other("count = 0", "cpu { cores = var.gb }"), "memory_mb=4G", "dedicated = 4096"},
		"nor an unknown module's": {"module \"m\" {\nsource = \"a/b/c\"\ngb = var.gb\n}", "memory_mb=4G", "dedicated = 4096"},
	} {
		t.Run(name, func(t *testing.T) {
			benchOf(t, map[string]string{"main.tf": web + test.more}).wantEdit(changing("web", test.assignment, false), test.want)
		})
	}
}

func TestASiblingListIsKeptInStep(t *testing.T) {
	w := caseBench(t, "sibling-yaml-not-kept-in-step")
	original := w.files()
	w.wantEdit(addEdit("w3", "w2"), "- hostname: w2 address: 192.0.2.12/24 - hostname: w3 address: 192.0.2.13/24")
	w.wantEdit(renamingTo("w2", "w9"), "- hostname: w9 address: 192.0.2.12/24", "!hostname: w2")
	w.wantEdit(changing("w9", "ip=192.0.2.99/24", false), "- hostname: w9 address: 192.0.2.99/24")
	w.wantEdit(removeEdit("w1"), "hosts: - hostname: w9")
	for range 4 {
		w.wantEdit(Editor.Undo)
	}
	if got := w.files()["hosts.yaml"]; got != original["hosts.yaml"] {
		t.Errorf("the undo left\n%s", got)
	}
}

func TestSiblingsOfEveryShapeAreKeptInStep(t *testing.T) {
	for name, test := range map[string]struct{ data, lookup, added, renamed string }{
		"a filtered list": {
			`[{ name = "web", ip = "10.0.0.11/24" }]`, "one([for h in local.data : h.ip if h.name == each.key])",
			`{ name = "db", ip = "10.0.0.12/24" }`, `{ name = "api", ip = "10.0.0.11/24" }`,
		},
		"a map read by a field": {`{ web = "10.0.0.11/24" }`, "local.data[each.value.name]", `db = "10.0.0.12/24"`, `api = "10.0.0.11/24"`},
		"a file for each": {
			"null", `yamldecode(file("hosts/${each.key}.yaml")).ip`, "hosts/db.yaml: ip: 10.0.0.12/24", "hosts/api.yaml: ip: 10.0.0.11/24",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := benchOf(t, map[string]string{
				"hosts/web.yaml": "ip: 10.0.0.11/24\n",
				"main.tf": "locals {\nvms = [{ name = \"web\" }]\ndata = " + test.data + "\n}\n" +
					vmWith("for_each = { for vm in local.vms : vm.name => vm }", "name = each.key", addressFrom(test.lookup)),
			})
			w.wantEdit(addEdit("db", "web"), test.added)
			w.wantEdit(renamingTo("web", "api"), test.renamed)
			w.wantEdit(removeEdit("db"), "!"+test.added)
		})
	}
}

func TestATableThatHappensToHaveAGuestsNameIsNoSibling(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals {\nvms = { db = { size = \"db\" } }\nsizes = [{ name = \"db\", cores = 4 }]\n}\n" +
		vmWith("for_each = local.vms", "name = each.key", "cpu { cores = one([for s in local.sizes : s.cores if s.name == each.value.size]) }")})
	w.wantEdit(addEdit("db2", "db"), `sizes = [{ name = "db", cores = 4 }]`)
}

func TestOnlyANewBlockerStopsAnEdit(t *testing.T) {
	w := caseBench(t, "old-blocker-blamed-on-edit")
	if !w.proposed(addEdit("three", "two")(w.editor())).Blocked() {
		t.Error("a second guest with the same flaw is let through")
	}
	w.wantEdit(removeEdit("one"), `!"one"`)
	w.wantEdit(renamingTo("two", "second"), `"second"`)
}

func TestLinesThatEndInACarriageReturnAreNamedAsTheCause(t *testing.T) {
	w := caseBench(t, "sibling-yaml-not-kept-in-step")
	w.write("hosts.yaml", strings.ReplaceAll(w.files()["hosts.yaml"], "\n", "\r"))
	if _, err := addEdit("w3", "w2")(w.editor()); !strings.Contains(fmt.Sprint(err), "hosts.yaml ends lines with a carriage return") {
		t.Errorf("got %v", err)
	}
}

func TestRemovingFromYAMLWithLoneCarriageReturnsIsRefused(t *testing.T) {
	w := benchOf(t, map[string]string{
		"main.tf":  vmWith(`for_each = yamldecode(file("vms.yaml"))`, "name = each.key"),
		"vms.yaml": "a: {} # one\rb: {}\rc: {}\r",
	})
	for _, name := range []string{"a", "c"} {
		if _, err := w.editor().Remove(RemoveRequest{Guests: []string{name}}); !strings.Contains(fmt.Sprint(err), "carriage return") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
