package editing

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

// vmWith is a resource with these lines in it.
func vmWith(lines ...string) string {
	return "resource \"proxmox_virtual_environment_vm\" \"vm\" {\n" + strings.Join(lines, "\n") + "\n}\n"
}

func addressFrom(expression string) string {
	return "initialization {\nip_config {\nipv4 { address = " + expression + " }\n}\n}"
}

type operation func(Editor) (*Proposal, error)

func changing(guest, text string, shared bool) operation {
	request := setRequest(guest, text)
	request.Assignments[0].Shared = shared
	return func(e Editor) (*Proposal, error) { return e.Set(request) }
}

func addEdit(name, like string) operation {
	return func(e Editor) (*Proposal, error) { return e.Add(AddRequest{Name: name, Like: like}) }
}

func removeEdit(name string) operation {
	return func(e Editor) (*Proposal, error) { return e.Remove(RemoveRequest{Guests: []string{name}}) }
}

func renamingTo(old, name string) operation {
	return func(e Editor) (*Proposal, error) { return e.Rename(RenameRequest{Guest: old, NewName: name}) }
}

var (
	parallelLists = `locals {
  names  = ["web-1", "web-2"]
  memory = [1024, 2048]
  ips    = ["10.0.0.11", "10.0.0.12"]
  nodes  = ["pve1", "pve2"]
}
` + vmWith("count = length(local.names)", "name = local.names[count.index]", "node_name = element(local.nodes, count.index)",
		"memory { dedicated = local.memory[count.index] }", addressFrom(`"${element(local.ips, count.index)}/24"`))

	countedLists = strings.Replace(parallelLists, "length(local.names)", "2", 1)

	parallelMaps = `locals {
  names  = ["web-1", "web-2"]
  memory = { web-1 = 4096 }
  extra  = {}
  ips    = { web-1 = "10.0.0.11/24", web-2 = "10.0.0.12/24" }
}
` + vmWith("for_each = toset(local.names)", "name = each.key", `tags = ["fixed", each.key]`,
		"cpu { cores = try(local.extra[each.key].cores, 1) }",
		"memory { dedicated = lookup(local.memory, each.key, 1024) }", addressFrom("local.ips[each.key]"))

	switchedOn = `locals {
  on  = ["web-1"]
  all = { web-1 = { memory = 1024 }, web-2 = { memory = 2048 } }
}
` + vmWith(`for_each = { for name in local.on : name => merge(local.all[name], { node = "pve1" }) }`, "name = each.key",
		"memory { dedicated = each.value.memory }")

	oneMap = `locals {
  vms = { web-1 = { tags = "a" }, web-2 = { tags = "b" } }
}
` + vmWith("for_each = local.vms", "name = each.key", `tags = split(",", each.value.tags)`,
		"memory { dedicated = try(each.value.memory, 512) }")

	templateOnEachNode = "locals { vms = { web = { node = \"pve1\" } } }\n" +
		vmWith("for_each = local.vms", "name = each.key", "node_name = each.value.node", "cpu { cores = try(each.value.cores, 1) }") +
		strings.Replace(vmWith("for_each = toset([for vm in local.vms : vm.node])", `name = "template-${each.key}"`, "template = true"),
			`"vm" {`, `"template" {`, 1)

	keyedByVMID = `locals {
  vms = [{ name = "web-1", id = 101, ip = "10.0.0.11", role = "web" }]
}
` + vmWith("for_each = { for vm in local.vms : vm.id => vm }", "name = each.value.name", "vm_id = each.value.id",
		addressFrom(`"${each.value.ip}/24"`))

	keyedByAddress = strings.Replace(keyedByVMID, "vm.id =>", "vm.ip =>", 1)

	namedByPosition = "locals { vms = [{ id = 101 }, { id = 102 }] }\n" +
		vmWith("count = length(local.vms)", `name = "web-${count.index}"`, "vm_id = local.vms[count.index].id")

	numberedGroup = `locals {
  groups = { web = { count = 2, first = 100 } }
  vms = merge([for name, group in local.groups : {
    for i in range(group.count) : "${name}-${i + 1}" => group.first + i
  }]...)
}
` + vmWith("for_each = local.vms", "name = each.key", "vm_id = each.value")
)

func TestEditsOfUnusualShapes(t *testing.T) {
	for name, test := range map[string]struct {
		root string
		edit operation
		want []string
	}{
		"set in a parallel list": {parallelLists, changing("web-2", "memory_mb=8G", false), []string{"[1024, 8192]"}},
		"add to parallel lists": {parallelLists, addEdit("web-3", "web-1"),
			[]string{`"web-2", "web-3"]`, "[1024, 2048, 1024]", `"10.0.0.12", "10.0.0.13"]`, `["pve1", "pve2"]`}},
		"remove from parallel lists": {parallelLists, removeEdit("web-1"), []string{`["web-2"]`, "[2048]", `["10.0.0.12"]`, `["pve1", "pve2"]`}},
		"remove the last of a count": {countedLists, removeEdit("web-2"), []string{"count = 1", "[1024, 2048]"}},
		"add to counted lists": {countedLists, addEdit("web-3", "web-2"),
			[]string{"count = 3", `"web-2", "web-3"]`, `"10.0.0.12", "10.0.0.13"]`}},
		"rename in counted lists": {countedLists, renamingTo("web-1", "shop"), []string{`["shop", "web-2"]`, `_vm" "vm" {`}},
		"set in a parallel map":   {parallelMaps, changing("web-2", "ip=10.0.0.9/24", false), []string{`web-2 = "10.0.0.9/24"`}},
		"override a lookup": {parallelMaps, changing("web-2", "memory_mb=2G", false),
			[]string{"{ web-1 = 4096, web-2 = 2048 }", "each.key, 1024)"}},
		"override a try":            {parallelMaps, changing("web-2", "cores=4", false), []string{"web-2 = {", "cores = 4", ".cores, 1)"}},
		"tags beside the name":      {parallelMaps, changing("web-2", "tags+=new", true), []string{`["fixed", each.key, "new"]`}},
		"add to parallel maps":      {parallelMaps, addEdit("web-3", "web-1"), []string{"web-3 = 4096", `web-3 = "10.0.0.13/24"`}},
		"remove from parallel maps": {parallelMaps, removeEdit("web-1"), []string{"memory = {}", `{ web-2 = "10.0.0.12/24" }`}},
		"what others read stays": {parallelMaps + `resource "terraform_data" "dns" { input = local.ips }`, removeEdit("web-1"),
			[]string{`["web-2"]`, `web-1 = "10.0.0.11/24"`}},
		"set what is switched on":     {switchedOn, changing("web-1", "memory=3072", false), []string{"web-1 = { memory = 3072 }"}},
		"add and switch on":           {switchedOn, addEdit("db", "web-1"), []string{`["web-1", "db"]`, "db = { memory = 1024 }"}},
		"remove and switch off":       {switchedOn, removeEdit("web-1"), []string{"on  = []", "all = { web-2 ="}},
		"tags split by commas":        {oneMap, changing("web-1", "tags+=c", false), []string{`"a,c"`}},
		"change a fallback for all":   {oneMap, changing("web-1", "memory_mb=1G", true), []string{"try(each.value.memory, 1024)"}},
		"rename what a VMID keys":     {keyedByVMID, renamingTo("web-1", "api"), []string{`name = "api", id = 101, ip = "10.0.0.11"`}},
		"rename what an address keys": {keyedByAddress, renamingTo("web-1", "api"), []string{`name = "api", id = 101, ip = "10.0.0.11"`}},
		"rename what a role keys": {strings.NewReplacer("vm.id =>", "vm.role =>", `"web" }`, `"shop" }`).Replace(keyedByVMID),
			renamingTo("web-1", "api"), []string{`name = "api"`, `role = "shop"`}},
		"add what a VMID keys":     {keyedByVMID, addEdit("api", "web-1"), []string{`name = "api", id = 102, ip = "10.0.0.12"`}},
		"add what an address keys": {keyedByAddress, addEdit("api", "web-1"), []string{`name = "api", id = 102, ip = "10.0.0.12"`}},
		"add by the computed name": {namedByPosition, addEdit("web-2", "web-0"), []string{"{ id = 103 }]"}},
		"tags that are joined from long lists": {
			`locals { tags = ["a", "b", "c", "d", "e"] }` + "\n" +
				vmWith("count = 2", `name = "web-${count.index}"`, `tags = concat(local.tags, ["f", "g", "h"])`),
			changing("web-0", "tags+=new", true), []string{`"new"]`, "concat(local.tags"},
		},
		"copy a group": {numberedGroup, addEdit("db", "web-2"), []string{"db = { count = 1, first = 102 }"}},
		"references follow a rename": {
			oneMap + `output "a" { value = [local.vms.web-1.tags, proxmox_virtual_environment_vm.vm["web-1"].id] }`,
			renamingTo("web-1", "api"), []string{`[local.vms["api"].tags, proxmox_virtual_environment_vm.vm["api"].id]`},
		},
		"an output that can do without": {oneMap + `output "a" { value = try(local.vms["web-1"], null) }`, removeEdit("web-1"),
			[]string{"{ web-2 ="}},
		"the first guest on a node": {
			templateOnEachNode,
			changing("web", "node=pve2", false), []string{`{ node = "pve2" }`},
		},
		"fields by position": {
			"locals { vms = { web = [101, 2] } }\n" +
				vmWith("for_each = local.vms", "name = each.key", "vm_id = each.value[0]", "memory { dedicated = each.value[1] * 1024 }"),
			changing("web", "memory_mb=8G", false), []string{"[101, 8]"},
		},
		"an optional field that is needed": {
			"variable \"vms\" {\ntype = map(object({ tags = optional(list(string)) }))\ndefault = { web = { tags = [] } }\n}\n" +
				vmWith("for_each = var.vms", "name = each.key", `tags = concat(["a"], each.value.tags)`),
			addEdit("db", ""), []string{"db = { tags = [] }"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := benchOf(t, map[string]string{"main.tf": test.root})
			w.must(w.editor().Save(w.proposed(test.edit(w.editor()))))
			for _, want := range test.want {
				if got := w.files()["main.tf"]; !strings.Contains(got, want) {
					t.Errorf("%s is missing from\n%s", want, got)
				}
			}
			w.must(w.editor().Save(w.proposed(w.editor().Undo())))
			if got := w.files()["main.tf"]; got != test.root {
				t.Errorf("the undo left\n%s", got)
			}
		})
	}
}

func TestEditsThatWouldBreakTheRootAreRefused(t *testing.T) {
	fromCSV := vmWith(`for_each = { for vm in csvdecode("name,memory\na,512\nb,512") : vm.name => vm }`,
		"name = each.key", "memory { dedicated = each.value.memory }")
	for name, test := range map[string]struct {
		root string
		edit operation
		want string
	}{
		"a disk with no slot": {vmWith(`name = "web"`), changing("web", "disk_gb=40", false), "declares no disk"},
		"a block beside a dynamic one": {
			vmWith(`name = "web"`, "dynamic \"initialization\" {\nfor_each = []\ncontent {}\n}"), changing("web", "ip=10.0.0.5/24", true), "by hand",
		},
		"a second resource for all guests": {fromCSV, addEdit("c", "a"), "no entry that can be copied"},
		"a name that is computed":          {namedByPosition, addEdit("db", "web-0"), "the next one is web-2"},
		"a value in CSV":                   {fromCSV, changing("a", "memory_mb=1G", false), "such as CSV"},
		"an output of the instance": {oneMap + `output "a" { value = proxmox_virtual_environment_vm.vm["web-1"].id }`,
			removeEdit("web-1"), "still referenced"},
		"an output of the entry": {oneMap + `output "a" { value = local.vms.web-1 }`, removeEdit("web-1"), "still referenced"},
	} {
		t.Run(name, func(t *testing.T) {
			editor := benchOf(t, map[string]string{"main.tf": test.root}).editor()
			proposal, err := test.edit(editor)
			if err == nil {
				err = editor.refusal(proposal)
			}
			if !errors.Is(err, model.ErrRefused) || !strings.Contains(fmt.Sprint(err), test.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestReferencesInJSONFollowARenameAndStopARemoval(t *testing.T) {
	output := `{"output": {"a": {"value": "${proxmox_virtual_environment_vm.vm[\"web-1\"].id}"}}}`
	w := benchOf(t, map[string]string{"main.tf": oneMap, "out.tf.json": output})
	w.wantInDiff(w.proposed(renamingTo("web-1", "api")(w.editor())), `vm[\"api\"].id}`)
	if !w.proposed(removeEdit("web-1")(w.editor())).Blocked() {
		t.Error("the output would be left to fail")
	}
}

func TestAnEditNamesTheFilesThatItShadows(t *testing.T) {
	w := exampleBench(t, "tfvars-precedence")
	findings := w.proposed(w.editor().Set(setRequest("helm-0", "cores=3"))).Findings
	namesWinner := func(f model.Finding) bool { return strings.Contains(f.Message, "cluster.auto.tfvars, which overrides") }
	if !slices.ContainsFunc(findings, namesWinner) {
		t.Errorf("got %v", findings)
	}
}

func TestATemplateForEachNodeIsNotWrittenInTheGuestsThere(t *testing.T) {
	root := benchOf(t, map[string]string{"main.tf": templateOnEachNode}).editor().Root
	for _, guest := range root.Guests() {
		if inLocals := guest.Location.Line == 1; inLocals == guest.Template {
			t.Errorf("%s is at %s", guest.Name, guest.Location)
		}
	}
}

func TestAGuestWithACompanionDoesNotShareIt(t *testing.T) {
	form, err := benchOf(t, map[string]string{"main.tf": parallelLists}).editor().Form("web-2")
	at := slices.IndexFunc(form.Fields, func(f FormField) bool { return f.Fact == model.FactMemory })
	if err != nil || at < 0 || form.Fields[at].OnlyShared || form.Fields[at].Text != "2048" {
		t.Errorf("got %+v, %v", form, err)
	}
}

func TestEveryReferenceToABlockFollowsItsNewLabel(t *testing.T) {
	const old, renamed = "proxmox_vm_qemu.web", "proxmox_vm_qemu.api"
	for name, test := range map[string]struct{ file, count, reference string }{
		"a splat":     {"main.tf", "count = 1", "%s[*].name"},
		"a counted":   {"main.tf", "count = 1", "[for vm in %[1]s : %[1]s[0].name]"},
		"in a module": {"lab/main.tf", "", "%s.name"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"main.tf": `module "lab" { source = "./lab" }`, "lab/db.tf": vmWith(`name = "db"`)}
			files[test.file] = blockOf(model.TypeTelmateVM, test.count, `name = "web"`) +
				nested(`output "name"`, "value = "+fmt.Sprintf(test.reference, old))
			benchOf(t, files).wantEdit(renamingTo("web", "api"), "value = "+fmt.Sprintf(test.reference, renamed))
		})
	}
}

func TestARenameIsNotRefusedForAReferenceThatWouldFollow(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals { names = proxmox_vm_qemu.web[*].name }\n" +
		blockOf(model.TypeTelmateVM, "count = 1", `name = "web${count.index}"`)})
	_, err := renamingTo("web0", "api")(w.editor())
	w.wantText(fmt.Sprint(err), "because it is computed")
}

func TestARefusalNamesTheFieldThatSelectsASharedValue(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals {\nsizes = { small = 1, large = 8 }\nvms = { web = { size = \"small\" } }\n}\n" +
		vmWith("for_each = local.vms", "name = each.key", "cpu { cores = local.sizes[each.value.size] }")})
	_, err := changing("web", "cores=4", false)(w.editor())
	w.wantText(fmt.Sprint(err), "add --shared", "or set size, which selects it")
}

func TestAFailedGuessOutsideTheEntryIsNotTheReasonForARefusal(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": nested(`module "web"`, `source = "./vm"`, `vm = { name = "web" }`),
		"vm/main.tf": nested(`variable "vm"`, "type = object({ name = string, tags = optional(map(string), {}) })") + "\n" +
			vmWith("name = var.vm.name", `tags = [for k, v in merge({ env = "dev" }, var.vm.tags) : "${k}-${v}"]`)})
	if _, err := changing("web", "tags+=new", false)(w.editor()); !errors.Is(err, model.ErrRefused) {
		t.Errorf("got %v", err)
	}
}

func TestAnEditWithAProviderTooOldForRulesSaysSo(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": vmWith(`name = "web"`, "cpu { cores = 1 }") +
		nested("terraform", nested("required_providers", `proxmox = { source = "bpg/proxmox", version = "0.46.0" }`))})
	change := w.proposed(changing("web", "cores=2", false)(w.editor())).Changes[0]
	if len(change.Findings) != 1 || change.Findings[0].Code != "provider-old" || change.Differences[0].Label != "cores" {
		t.Errorf("got %+v", change)
	}
}

func TestAModulesCountChangesInItsVariableUnlessThatIsShared(t *testing.T) {
	call := func(name string) string {
		return nested(`module "`+name+`"`, `source = "./pool"`, `name = "`+name+`"`, "size = var.size") + "\n"
	}
	w := benchOf(t, map[string]string{"main.tf": "variable \"size\" {}\n" + call("web"), "terraform.tfvars": "size = 2\n",
		"pool/main.tf": "variable \"name\" {}\nvariable \"size\" {}\n" + vmWith("count = var.size", `name = "${var.name}-${count.index}"`)})
	w.wantEdit(addEdit("web-2", "web-1"), "size = var.size", "tfvars: size = 3")
	w.wantEdit(removeEdit("web-2"), "size = var.size", "tfvars: size = 2")
	w.write("db.tf", call("db"))
	w.wantEdit(addEdit("web-2", "web-1"), `"web" size = 3`, "tfvars: size = 2")
}

func TestAGuestThatGetsANumberWhenItsGroupGrowsIsNotNew(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals {\nn = 1\nmemory = 1024\n}\n" + vmWith("count = local.n", "vm_id = 200 + count.index",
		`name = local.n > 1 ? "web-${count.index + 1}" : "web"`, "memory { dedicated = local.memory }")})
	_, err := addEdit("api", "web")(w.editor())
	w.wantText(fmt.Sprint(err), "the next one is web-2")
	request := AddRequest{Name: "web-2", Like: "web", Assignments: setRequest("", "memory_mb=4096").Assignments}
	if _, err := w.editor().Add(request); !errors.Is(err, model.ErrRefused) {
		t.Errorf("the memory of web would change too: %v", err)
	}
	if proposal := w.wantEdit(addEdit("web-2", "web"), "n = 2"); len(proposal.Findings) > 0 {
		t.Errorf("got %v", proposal.Findings)
	}
}

func TestRenamingAGuestRenamesItsFile(t *testing.T) {
	files := map[string]string{
		"main.tf": vmWith(`for_each = { for file in fileset(".", "vms/*.yaml") : trimsuffix(basename(file), ".yaml") => yamldecode(file(file)) }`,
			"name = each.key", "vm_id = each.value.id"),
		"vms/web.yaml": "id: 101\n",
	}
	w := benchOf(t, files)
	w.must(w.editor().Save(w.proposed(renamingTo("web", "api")(w.editor()))))
	if got := w.files(); got["vms/api.yaml"] != "id: 101\n" || got["vms/web.yaml"] != "" || !strings.Contains(got["moved.tf"], `vm["api"]`) {
		t.Errorf("got %v", got)
	}
	w.must(w.editor().Save(w.proposed(w.editor().Undo())))
	if got := w.files(); got["vms/web.yaml"] != "id: 101\n" || got["vms/api.yaml"] != "" {
		t.Errorf("the undo left %v", got)
	}
}

func TestRemovingAGuestThatIsNamedByPositionSaysWhoShifts(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": namedByPosition})
	findings := w.proposed(removeEdit("web-0")(w.editor())).Findings
	if len(findings) != 1 || !strings.Contains(findings[0].Message, "the entries of web-1 shift") {
		t.Errorf("got %v", findings)
	}
}

func TestANetworkDeviceThatSetsNothingIsStillThere(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": vmWith(`name = "web"`, "network_device {", "}")})
	changes := w.proposed(changing("web", "network_device.vlan_id=20", false)(w.editor())).Changes
	if len(changes) != 1 || len(changes[0].Before.NICs) != 1 || len(changes[0].Differences) != 1 {
		t.Errorf("got %+v", changes)
	}
}

func TestANewGuestThatIsKeyedByItsVMIDGetsTheOneThatIsAskedFor(t *testing.T) {
	inMap := `locals { vms = { "101" = { name = "web-1" } } }` + "\n" +
		vmWith("for_each = local.vms", "name = each.value.name", "vm_id = each.key")
	for _, root := range []string{keyedByVMID, inMap} {
		w := benchOf(t, map[string]string{"main.tf": root})
		proposal := w.proposed(w.editor().Add(AddRequest{Name: "api", Assignments: []Assignment{{Field: "vmid", Text: "400"}}}))
		if guest := w.guestIn(proposal.After, "api"); guest.VMID != 400 || !strings.HasSuffix(guest.Address, `["400"]`) {
			t.Errorf("got %d at %s", guest.VMID, guest.Address)
		}
	}
}

func TestASizeForAMemoryBlockIsTheGuestsMemory(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": blockOf(model.TypeVM, `name = "web"`, nested("memory", "dedicated = 512", "floating = 256"))})
	w.wantEdit(changing("web", "memory=4G", false), "dedicated = 4096 floating = 256")
}
