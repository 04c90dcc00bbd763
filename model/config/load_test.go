package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/tfaddr"
)

func TestOverrideFiles(t *testing.T) {
	root := tree{
		"main.tf": "variable \"node\" { default = \"old\" }\nlocals { id = 1 }\n" +
			vm("x", "name = \"a\"\nnode_name = var.node\nvm_id = local.id\ndisk { size = 1 }\ndisk { size = 2 }\n"+
				"lifecycle { prevent_destroy = true }"),
		"a_override.tf": "variable \"node\" { default = \"new\" }\nlocals { id = 2 }\n" +
			vm("x", "disk { size = 3 }\nlifecycle { ignore_changes = [disk[0].size, \"tags\"] }"),
		".hidden.tf":       "not read",
		"override.tf.json": `{"locals": {"id": 3}}`,
	}.load(t)
	g := mustFind(t, root, "a")
	equal(t, "merged", fmt.Sprint(g.Node, g.VMID, len(g.Disks), g.DiskGB(), g.PreventDestroy, g.IgnoreChanges),
		"new3 1 3 true [disk.0.size tags]")
	same(t, "origin", leaves(t, root, "a", "disk.0.size"), "a_override.tf:4 .disk.size")
}

func TestInstalledModulesAndWorkspace(t *testing.T) {
	files := tree{
		"main.tf":                "module \"web\" {\nsource = \"example/vm/proxmox\"\nname = \"${terraform.workspace}-web\"\n}",
		".terraform/environment": "live",
		".terraform.lock.hcl":    `provider "registry.opentofu.org/bpg/proxmox" {}`,
	}
	root := files.load(t)
	equal(t, "before init", len(root.Guests()) == 0 && HidesGuests(root.Findings()[0]), true)
	before := root.Fingerprint()
	files[".terraform/modules/modules.json"] = `{"Modules": [{"Key": "web", "Dir": ".terraform/modules/web"}]}`
	files[".terraform/modules/web/main.tf"] = "variable \"name\" {}\n" + vm("x", "for_each = { only = 1 }\nname = var.name")
	root = files.load(t)
	equal(t, "entry", mustEntry(t, root, "live-web").Node.Name(), "module.web")
	equal(t, "a download changes no fingerprint", root.Fingerprint(), before)
	equal(t, "tofu", root.WantsTofu(), true)
	same(t, "TF_WORKSPACE", guestNames(files.load(t, "TF_WORKSPACE=trial")), "trial-web")
}

func TestModulesMayFeedEachOther(t *testing.T) {
	root := tree{
		"main.tf": "module \"a\" {\nsource = \"./m\"\nname = \"a\"\npeer = module.b.name\n}\nmodule \"b\" {\nsource = \"./m\"\n" +
			"name = \"b\"\npeer = module.a.name\n}",
		"m/main.tf": "variable \"name\" {}\nvariable \"peer\" {}\noutput \"name\" { value = var.name }\n" +
			vm("x", "name = \"${var.name}-${var.peer}\""),
	}.load(t)
	same(t, "guests", guestNames(root), "a-b", "b-a")
}

func TestUnknownsHaveReasons(t *testing.T) {
	root := tree{"main.tf": "variable \"ip\" {}\ndata \"http\" \"n\" {}\n" + vm("x", `name = "a"
		node_name = data.http.n.body
		vm_id = try(provider::x::next(), 5)
		tags = ["t", timestamp()]
		cpu { cores = can(rsadecrypt("a", "b")) ? 1 : 2 }
		memory { dedicated = merge({ m = 4 }, { other = data.http.n.body }).m }
		dynamic "disk" {
			for_each = data.http.n.disks
			content { size = 1 }
		}
		initialization {
			ip_config {
				ipv4 { address = "${var.ip}/24" }
			}
		}`) + vm("y", "for_each = data.http.n.all")}.load(t)
	guest := mustFind(t, root, "a")
	for fact, why := range map[model.Fact]string{
		model.FactNode: "data.http.n.body", model.FactVMID: "provider::x::next()", model.FactTags: "timestamp()",
		model.FactCores: "rsadecrypt()", model.FactDisk: "data.http.n.disks", model.FactIP: "variable ip has no value",
	} {
		mentions(t, guest.Unknowns[fact], why)
	}
	equal(t, "what is known beside an unknown", guest.MemoryMB, 4)
	mentions(t, fmt.Sprint(root.Findings()), "the guests of "+vmType+".y are unknown: data.http.n.all")
}

func TestFindings(t *testing.T) {
	const typed = `variable "vms" {
		type = map(object({ mem = number, cores = optional(number) }))
		validation {
			condition     = alltrue([for v in var.vms : v.mem >= 1])
			error_message = "Too small."
		}
	}
	`
	fleet := func(vms string) tree {
		return tree{"main.tf": typed + vm("x", "for_each = var.vms\n"+usesEach), "terraform.tfvars": vms}
	}
	module := "variable \"memory\" {}\n" + vm("x", `name = "a"`)
	for _, c := range []struct {
		files tree
		want  string
	}{
		{fleet(""), "missing-variable blocker variable vms has no value"},
		{fleet("vms = {\na = { mem = 1 }\n\"a\" = { mem = 2 }\n}"),
			"duplicate-key blocker vms.a is written twice in terraform.tfvars, and Terraform silently keeps only the last " +
				"Rename or delete one of terraform.tfvars:2 and terraform.tfvars:3"},
		{fleet("vms = { a = { mem = 1, coers = 2 } }"),
			"unknown-field warning vms.a.coers is not in the type of variable vms, so Terraform silently drops it Did you mean cores?"},
		{fleet("vms = { a = { mem = max(1, 2) } }"), "function-in-tfvars blocker vms.a.mem calls max()"},
		{fleet("vms = { a = { mem = 0 } }"), "validation blocker variable vms fails its validation: Too small."},
		{fleet("vms = { a = { mem = \"8G\" } }"),
			"invalid-value blocker vms.a.mem must be of type number, and is a string Correct it at terraform.tfvars:1"},
		{fleet("vms = { a = {} }"), `invalid-value blocker vms.a lacks the required field "mem"`},
		{fleet("vms = {}\nvm = {}"), "undeclared-variable warning terraform.tfvars sets vm"},
		{tree{"main.tf": vm("x", "for_each = { a = { memroy = 1 } }\nmemory { dedicated = try(each.value.memory, 2) }")},
			"so it has no effect Did you mean memory?"},
		{tree{"main.tf": vm("x", "for_each = { a = {} }\n"+usesEach)}, `invalid-expression blocker ` + vmType +
			`.x.memory.dedicated cannot be evaluated: ` + vmType + `.x.for_each.a has no attribute "mem"`},
		{tree{"main.tf": vm("x", "for_each = [\"a\"]")}, "wrap it in toset()"},
		{tree{"main.tf": vm("x", "name = file(\"gone.txt\")")},
			"invalid-expression warning " + vmType + ".x.name cannot be evaluated: file(): cannot read gone.txt"},
		{tree{"main.tf": vm("x", "lifecycle {\nprecondition {\ncondition = false\nerror_message = \"No.\"\n}\n}")},
			"fails its precondition: No."},
		{tree{"main.tf": "variable \"v\" {\ndefault = 1\nvalidation {\ncondition = can(rsadecrypt(var.v))\nerror_message = \"x\"\n}\n}"},
			"validation-deferred note a rule for variable v is checked at plan time"},
		{tree{"main.tf": "module \"m\" {\nsource = \"./m\"\nmemroy = 1\n}", "m/main.tf": module},
			"unknown-argument blocker module.m sets memroy, which the module does not declare Did you mean memory?"},
		{tree{"main.tf": "module \"m\" { source = \"./m\" }", "m/main.tf": module},
			"missing-argument blocker module.m lacks the required argument memory"},
		{tree{"main.tf": "module \"m\" { source = \"./gone\" }"}, "module-missing blocker module.m has no Terraform files in gone"},
	} {
		mentions(t, fmt.Sprint(c.files.load(t).Findings()), c.want)
	}
	same(t, "one bad entry hides no other", guestNames(fleet("vms = { a = { mem = [] }, b = { mem = 1 } }").load(t)), "a", "b")
	equal(t, "duplicate", mustEntry(t, fleet("vms = { a = { mem = 1 }, a = { mem = 2 } }").load(t), "a").Duplicate, true)
}

func TestErrorsNameThePlace(t *testing.T) {
	deep := strings.Repeat("[", 300_000)
	data := func(name, content string) tree {
		return tree{"main.tf": "locals { a = " + name[2:] + "decode(file(\"" + name + "\")) }", name: content}
	}
	for _, c := range []struct {
		files tree
		want  string
	}{
		{tree{"main.tf": "locals {\n  a = \n}"}, "main.tf:2: Invalid expression"},
		{tree{"main.tf": "locals { a = 1 }", "other.tf": "\nlocals { a = 2 }"}, "other.tf:2: local.a is already declared at main.tf:1"},
		{tree{"main.tf": "variable \"a\" { type = strng }"}, "main.tf:1: Invalid type"},
		{tree{"main.tf": "resource \"a\" {}"}, "takes 2 labels"},
		{tree{"main.tf": "", "terraform.tfvars": "vms {\n}"}, "Put an equals sign before the brace"},
		{tree{"main.tf": "", "a.auto.tfvars.json": "\ufeff{}"}, "a.auto.tfvars.json:1: the file starts with a byte order mark"},
		{tree{"main.tf": "", "a.auto.tfvars.json": "{\n\"a\": 1,\n}"}, "a.auto.tfvars.json:3: this is not valid JSON"},
		{data("f.yaml", "a: 1\nb: c: d\n"), "f.yaml:2: this is not valid YAML"},
		{tree{"main.tf": "locals {\na = local.b\nb = try(local.a, 1)\n}"},
			"main.tf:2: these refer to each other in a cycle: local.a → local.b → local.a"},
		{tree{"main.tf": vm("x", "name = "+vmType+".x.name")}, "cycle"},
		{tree{"main.tf": "module \"m\" { source = \"./m\" }", "m/main.tf": "module \"back\" { source = \"../\" }"},
			"m/main.tf:1: module.m.module.back calls the module in ., which it is already inside"},
		{tree{"main.tf": "locals { a = " + deep[:201] + " }"}, "main.tf:1: values are nested more than 200 deep"},
		{tree{"main.tf": "locals { a = " + strings.Repeat("!", 2_000_000) + "true }"}, "more than 10,000 operators"},
		{data("f.json", deep), "nested more than 200 deep"},
		{data("f.yaml", deep[:300]+strings.Repeat("]", 300)), "nested more than 200 deep"},
		{tree{"main.tf": "#" + strings.Repeat(" ", 16<<20)}, "main.tf: the file is larger than 16 MiB"},
		{tree{"main.tf": vm("x", "count = 1000000000")}, "past 50,000 instances"},
		{doubling("[1, 2]", "[L, L]"), "more data than pvefleet evaluates"},
	} {
		_, err := Load(Options{Dir: c.files.write(t)})
		mentions(t, fmt.Sprint(err), c.want)
	}
	_, err := Load(Options{Dir: t.TempDir()})
	equal(t, "no root", errors.Is(err, ErrNoRoot), true)
	_, err = Load(Options{Dir: tree{"main.tf": ""}.write(t), VarFiles: []string{"gone.tfvars"}})
	mentions(t, fmt.Sprint(err), "cannot read gone.tfvars", "relative to the root")
}

func TestSecretsAreFoundAndNeverQuoted(t *testing.T) {
	root := tree{
		"main.tf": `variable "hidden" {
			sensitive = true
			default   = "in-default"
			validation {
				condition     = false
				error_message = "Not ${var.hidden}."
			}
		}
		variable "db_password" {}
		variable "token_id" { default = "me@pve!id" }
		variable "bare" {}
		locals {
			a = tonumber(var.hidden)
			b = cidrhost(var.hidden, 1)
			c = {}[var.hidden]
			d = { for x in [1, 2] : var.hidden => x }
		}
		` + vm("x", "name = \"a\"\ndescription = \"x${var.hidden}\"\ninitialization {\nuser_account { password = \"in-resource\" }\n}"),
		"terraform.tfvars": "hidden = \"shadowed\"\ndb_password = \"by-name\"\nbare = unquoted",
		"z.auto.tfvars":    `hidden = "in-force"`,
	}.load(t, "PROXMOX_VE_API_TOKEN=me@pve!id=from-env", "PROXMOX_VE_USERNAME=me")
	same(t, "secrets", root.Secrets(), "by-name", "from-env", "in-default", "in-force", "in-resource", "me@pve!id=from-env", "shadowed")
	findings := fmt.Sprint(root.Findings())
	if len(root.Findings()) != 6 || strings.Contains(findings, "in-force") || strings.Contains(findings, "unquoted") {
		t.Errorf("findings: %s", findings)
	}
	attributes := mustFind(t, root, "a").Attributes
	description, password, name := attributes["description"], attributes["initialization.0.user_account.0.password"], attributes["name"]
	equal(t, "sensitivity", fmt.Sprint(description.Sensitive, password.Sensitive, name.Sensitive), "true true false")
}

func TestWithLeavesTheRootAsItWas(t *testing.T) {
	root := loadFleet(t, "yaml-file")
	edited, err := root.With(map[string][]byte{
		"fleet.yaml": []byte(strings.Replace(string(root.Source("fleet.yaml")), "3072", "4096", 1)),
		"new.tf":     []byte(vm("extra", `name = "extra"`)),
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "memory", fmt.Sprint(mustFind(t, root, "audio-guide").MemoryMB, mustFind(t, edited, "audio-guide").MemoryMB), "3072 4096")
	same(t, "files", edited.Files(), "access.yaml", "fleet.yaml", "main.tf", "modules/vm/main.tf", "new.tf")
	restored, err := edited.With(map[string][]byte{"fleet.yaml": root.Source("fleet.yaml"), "new.tf": nil})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "fingerprints", edited.Fingerprint() != root.Fingerprint() && restored.Fingerprint() == root.Fingerprint(), true)
	equal(t, "guests", slices.Equal(guestNames(restored), guestNames(root)), true)
}

func TestWithSeesEveryChangeToAGuest(t *testing.T) {
	versions := []string{`1`, `2`, `"2"`, `true`, `null`, `sensitive("2")`, `uuid()`, `["2"]`, `["2", "3"]`, `{ a = "2" }`, `{ b = "2" }`}
	for _, before := range versions {
		root := tree{"main.tf": vm("x", "cpu { flags = "+before+" }")}.load(t)
		for _, after := range versions {
			overlay := map[string][]byte{"main.tf": []byte(vm("x", "cpu { flags = "+after+" }"))}
			edited, err := root.With(overlay)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, before+" to "+after, edited.Guests(), mustLoad(t, Options{Dir: root.Dir(), Overlay: overlay}).Guests())
		}
	}
}

func TestRefactoringBlocks(t *testing.T) {
	root := tree{
		"main.tf": vm("x", "for_each = toset([\"c\", \"q\\\"$${\"])\nname = each.key") + strings.ReplaceAll(`
		moved {
			from = T.x["b"]
			to   = T.x["c"]
		}
		moved {
			from = T.old
			to   = T.x
		}
		moved {
			from = T.x["gone"]
			to   = T.released
		}
		removed {
			from = T.released
			lifecycle { destroy = false }
		}
		import {
			for_each = { c = 105 }
			to       = T.x[each.key]
			id       = "pve1/${each.value}"
		}`, "T", vmType),
	}.load(t)
	equal(t, "chain", root.MovedTo(vmType+`.old["b"]`), vmType+`.x["c"]`)
	equal(t, "no prefix of a name", root.MovedTo(vmType+".older"), vmType+".older")
	equal(t, "releases", fmt.Sprint(root.Releases(vmType+`.x["gone"]`), root.Releases(vmType+`.x["other"]`)), "true false")
	equal(t, "import", mustFind(t, root, "c").ImportID, "pve1/105")
	odd := mustFind(t, root, `q"${`).Address
	same(t, "odd key", tfaddr.Steps("module.m[0]."+odd), "module.m[0]", vmType+`.x["q\"$${"]`)
}
