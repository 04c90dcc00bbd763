package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

const memoryPath = "memory.0.dedicated"

// leaves spells the origins that an editor can act on: "file:line", then any field, absence and role.
func leaves(t *testing.T, root *Root, name, path string) (spelled []string) {
	t.Helper()
	for _, origin := range root.Origins(mustFind(t, root, name).Address, path) {
		if !origin.Leaf && origin.Absent == nil && (origin.Field == nil || origin.Role != Selects) {
			continue
		}
		text := origin.String()
		if origin.Field != nil {
			text += " ." + strings.Join(origin.Field, ".")
		}
		if origin.Absent != nil {
			text += " absent"
		}
		if origin.IsKey {
			text += " key"
		}
		spelled = append(spelled, text+map[Role]string{Computed: " computed", Selects: " selects"}[origin.Role])
	}
	return spelled
}

func TestOriginsInTheFleets(t *testing.T) {
	for _, c := range []struct {
		fleet, guest, path string
		want               []string
	}{
		{"tfvars-map", "till-02", memoryPath, []string{"terraform.tfvars:7 .memory"}},
		{"tfvars-map", "till-02", "name", []string{"terraform.tfvars:7 . key"}},
		{"tfvars-map", "till-02", "disk.0.size", []string{"terraform.tfvars:7 .disk_size absent", "variables.tf:20"}},
		{"tfvars-map", "till-02", "node_name", []string{"variables.tf:12", "terraform.tfvars:7 .node_name absent selects"}},
		{"tfvars-map", "till-02", "tags.2", []string{"terraform.tfvars:7 .tags.0"}},
		{"variable-default", "lights", memoryPath, []string{"variables.tf:23 .ram_gb computed"}},
		{"locals-merge-module", "pump", memoryPath, []string{"watering.tf:3 .memory absent", "main.tf:27"}},
		{"module-per-vm", "archive", "cpu.0.cores", []string{"newsroom.tf:23 .cores absent", "modules/vm/main.tf:26"}},
		{"module-per-vm", "desk", "disk.1.size", []string{"newsroom.tf:11 .disks.1.size"}},
		{"resource-per-vm", "vm1", "disk.1.size", []string{"guests.tf:31 .disk.1.size"}},
		{"resource-per-vm", "snow-report", "cpu.0.cores", []string{"guests.tf:49 .cpu.cores absent"}},
		{"yaml-file", "climate", memoryPath, []string{"main.tf:28", "fleet.yaml:19 .memory absent"}},
		{"yaml-file", "tickets", "initialization.0.ip_config.0.ipv4.0.gateway", []string{"main.tf:30", "fleet.yaml:30 .ipv4.gateway absent"}},
		{"yaml-file", "climate", "node_name", []string{"fleet.yaml:8"}},
		{"count-scalars", "drone-01", "count", []string{"terraform.tfvars:5"}},
	} {
		same(t, c.fleet+" "+c.path, leaves(t, loadFleet(t, c.fleet), c.guest, c.path), c.want...)
	}
}

func TestRangesAreExactInUntidyFiles(t *testing.T) {
	for _, c := range []struct{ fleet, guest, text string }{
		{"tfvars-precedence", "deck-1", `"8192"`}, {"tfvars-json", "zenith", "32768"}, {"yaml-file", "tickets", "1024"},
		{"tfvars-map", "oven-sim", "8 * 1024"},
	} {
		root := loadFleet(t, c.fleet)
		origins := root.Origins(mustFind(t, root, c.guest).Address, memoryPath)
		last := origins[len(origins)-1]
		equal(t, c.fleet, string(root.Source(last.File)[last.Range.Start:last.Range.End]), c.text)
	}
}

const usesEach = "name = each.key\nmemory { dedicated = each.value.mem }"

func TestEntryOfEachWayToTheResource(t *testing.T) {
	for name, c := range map[string]struct {
		files        tree
		entry, shape string
	}{
		"a size table is not the entry": {tree{"main.tf": `locals {
			sizes = { s = { mem = 1 }, l = { mem = 2 } }
			vms = { a = "s", b = "l" }
		}
		` + vm("x", "for_each = { for k, size in local.vms : k => local.sizes[size] }\n"+usesEach)}, "local.vms.a", "map item"},
		"rebuilt in a loop": {tree{"main.tf": "locals { vms = { a = { ram = 1 } } }\n" +
			vm("x", "for_each = { for k, v in local.vms : k => { mem = v.ram } }\n"+usesEach)}, "local.vms.a", "map item"},
		"defaults merged in a loop": {tree{"main.tf": "locals { vms = { a = {} } }\n" +
			vm("x", "for_each = { for k, v in local.vms : k => merge({ mem = 1 }, v) }\n"+usesEach)}, "local.vms.a", "map item"},
		"nested by site": {tree{"main.tf": "locals { sites = { north = { vms = { a = { mem = 1 } } } } }\n" +
			vm("x", "for_each = merge([for s in local.sites : { for k, v in s.vms : k => v }]...)\n"+usesEach)}, "local.sites.north.vms.a",
			"map item"},
		"looked up by key": {tree{"main.tf": "locals { vms = { a = { mem = 1 } } }\n" +
			vm("x", "for_each = toset(keys(local.vms))\nname = each.key\nmemory { dedicated = local.vms[each.key].mem }")}, "local.vms.a",
			"map item"},
		"a set of names": {tree{"main.tf": vm("x", "for_each = toset([\"b\", \"a\"])\nname = each.value")}, vmType + ".x.for_each.1",
			"list element"},
		"count over names": {tree{"main.tf": "locals {\nnames = [\"a\"]\nhosts = [\"h\"]\n}\n" +
			vm("x", "count = length(local.names)\nnode_name = local.hosts[count.index]\nname = element(local.names, count.index)")},
			"local.names.0", "list element positional"},
		"keyed by index": {tree{"main.tf": "locals { vms = [{ n = \"a\" }] }\n" +
			vm("x", "for_each = { for i, v in local.vms : i => v }\nname = each.value.n")}, "local.vms.0", "list element positional"},
		"a set of objects": {tree{"main.tf": "variable \"vms\" {\ntype = set(object({ n = string }))\n" +
			"default = [{ n = \"b\" }, { n = \"a\" }]\n}\n" +
			vm("x", "for_each = { for v in var.vms : v.n => v }\nname = each.key")}, "vms.1", "list element"},
		"a switch": {tree{"main.tf": vm("x", "count = true ? 1 : 0\nname = \"a\"")}, vmType + ".x", "resource block"},
		"computed keys": {tree{"main.tf": vm("x", "for_each = toset(split(\",\", \"a,b\"))\nname = each.key")}, vmType + ".x",
			"counted block group"},
		"a module that counts": {tree{
			"main.tf":   "module \"m\" {\nsource = \"./m\"\nfor_each = { pool = { n = 1 } }\nn = each.value.n\n}",
			"m/main.tf": "variable \"n\" {}\n" + vm("x", "count = var.n\nname = \"a\""),
		}, "module.m.for_each.pool", "map item group"},
		"nested modules": {tree{
			"main.tf":     "module \"outer\" {\nsource = \"./m\"\nvms = { a = { mem = 1 } }\n}",
			"m/main.tf":   "variable \"vms\" {}\nmodule \"inner\" {\nsource = \"../n\"\nfor_each = var.vms\nname = each.key\n}",
			"n/main.tofu": "variable \"name\" {}\n" + vm("x", "name = var.name"),
			"n/main.tf":   "this file is hidden by main.tofu",
		}, "module.outer.vms.a", "map item"},
		"a JSON data file": {tree{
			"main.tf":  vm("x", "for_each = tomap(jsondecode(file(\"vms.json\")).vms)\n"+usesEach),
			"vms.json": `{"vms": {"a": {"mem": 1}}}`,
		}, "vms.a", "map item"},
		"templated YAML": {tree{
			"main.tf":  vm("x", "for_each = yamldecode(templatefile(\"vms.yaml\", { n = 1 }))\n"+usesEach),
			"vms.yaml": "a:\n  mem: ${n}\n",
		}, "a", "map item"},
		"a file for each guest": {tree{
			"main.tf": vm("x", "for_each = { for f in fileset(\"vms\", \"*.yaml\") : trimsuffix(f, \".yaml\") => "+
				"yamldecode(file(\"vms/${f}\")) }\n"+usesEach),
			"vms/a.yaml": "mem: 1\n", "vms/b.yaml": "mem: 2\n",
		}, "", "whole file"},
		"configuration in JSON": {tree{"main.tf.json": `{
			"variable": {"vms": {"type": "map(object({mem = optional(number, 1)}))", "default": {"a": {}}}},
			"resource": {"` + vmType + `": {"x": {"//": "note", "for_each": "${var.vms}",` +
			` "name": "${each.key}", "memory": [{"dedicated": "${each.value.mem}"}]}}}}`,
		}, "vms.a", "map item"},
	} {
		t.Run(name, func(t *testing.T) {
			root := c.files.load(t)
			entry := mustEntry(t, root, "a")
			equal(t, "entry", entry.Node.Name(), c.entry)
			equal(t, "shape", shapeOf(entry), c.shape)
			equal(t, "editable", entry.Node.Editable(), true)
			equal(t, "findings", len(root.Findings()), 0)
			if guest := mustFind(t, root, "a"); guest.Attributes.Has("memory") {
				equal(t, "memory", guest.MemoryMB, 1)
			}
		})
	}
}

func TestOriginsThroughIndirection(t *testing.T) {
	root := tree{
		"main.tf": `variable "vms" {
			type = map(object({ size = string, net = optional(object({ vlan = optional(number, 7) }), {}), cores = optional(number) }))
		}
		locals { sizes = { s = { mem = 1 } } }
		` + vm("x", `for_each = var.vms
			name = each.key
			memory { dedicated = local.sizes[each.value.size].mem }
			network_device { vlan_id = each.value.net.vlan }
			cpu { cores = each.value.cores != null ? each.value.cores : 2 }`),
		"terraform.tfvars": "vms = {\na = { size = \"s\" }\n}",
	}.load(t)
	same(t, "table", leaves(t, root, "a", memoryPath), "main.tf:4", "terraform.tfvars:2 .size selects")
	mentions(t, fmt.Sprint(leaves(t, root, "a", "network_device.0.vlan_id")), "terraform.tfvars:2 .net.vlan absent")
	same(t, "condition", leaves(t, root, "a", "cpu.0.cores"), "main.tf:10", "terraform.tfvars:2 .cores absent selects")
}

func describeFields(fields []Field) (described []string) {
	for _, f := range fields {
		text := f.Name + " " + f.Type.String()
		if f.Default.Type() != cty.NilType {
			text += " =" + textOf(f.Default)
		}
		if f.Node != nil {
			text += " own"
		}
		described = append(described, strings.TrimSpace(text+" "+f.Help))
	}
	return described
}

func TestFieldsFollowTheDeclaration(t *testing.T) {
	entry := mustEntry(t, tree{"main.tf": `variable "vms" {
		type = map(object({
			# Where it runs.
			# Ask first.
			zone = string
			# old = number
			memory = optional(number, 2048) # MiB
			disks = optional(list(object({ # data only
				size  = number // GiB
				store = optional(string, "local")
			})), [])
			admin_password = optional(string)
		}))
		default = { a = { disks = [{ size = 4 }], zone = "z" } }
	}
	` + vm("x", "for_each = var.vms\nname = each.key")}.load(t), "a")
	same(t, "fields", describeFields(entry.Fields), "zone string own Where it runs. Ask first.", "memory number =2048 MiB",
		"disks list(object) = own data only", "admin_password string")
	same(t, "nested", describeFields(entry.Fields[2].Type.Elem.Fields), "size number GiB", "store string =local")
	equal(t, "nested default", textOf(entry.Fields[2].Value.Index(cty.Zero).GetAttr("store")), "local")
	equal(t, "a password is sensitive", entry.Fields[3].Sensitive, true)
	equal(t, "variable", entry.Variable.Name+fmt.Sprint(entry.Variable.Fleet, entry.Typed), "vmstrue true")
}

func TestFieldsOfUntypedEntries(t *testing.T) {
	same(t, "YAML", describeFields(mustEntry(t, loadFleet(t, "yaml-file"), "climate").Fields),
		"vm_id number own", "node_name string own", "description string own", "tags list(string) own", "ipv4 object own",
		"core_count number =2", "memory number =2048")
	pump := mustEntry(t, loadFleet(t, "locals-merge-module"), "pump")
	equal(t, "inherited", pump.Fields[2].Inherited.Name(), "local.usual.cpu_cores")
	equal(t, "body", strings.HasPrefix(pump.Body.Text(), "{"), true)
	desk := mustEntry(t, loadFleet(t, "module-per-vm"), "desk")
	same(t, "module", describeFields(desk.Fields)[:4], "vm_name string own", "target_node string =attic", "vm_id number =",
		"cores number =2 own")
}

func TestCollectionsIncludeEmptyOnes(t *testing.T) {
	root := tree{"main.tf": "variable \"vms\" {\ntype = map(object({ mem = optional(number, 1) }))\ndefault = {}\n}\n" +
		"variable \"other\" { default = {} }\n" +
		vm("x", "for_each = { for k, v in var.vms : k => v }\n"+usesEach)}.load(t)
	collections := root.Collections()
	if len(collections) != 1 {
		t.Fatalf("got %d collections", len(collections))
	}
	same(t, "fields", describeFields(collections[0].Fields), "mem number =1")
	equal(t, "kinds and variables", fmt.Sprint(collections[0].Kinds, root.Variables()[0].Fleet, root.Variables()[1].Fleet), "[vm] true false")
}
