package config

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func repeated(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i))
	}
	return text.String()
}

func fleetName(i int) string { return fmt.Sprintf("vm-%05d", i) }

const (
	guestType = `object({ id = number, role = string, mem = optional(number, 512), tags = optional(list(string), []) })`
	mapType   = "map(" + guestType + ")"
)

// fleetIn declares n guests as var.vms or local.vms, and returns that name. Guest i has the id i and the role r(i mod 4).
func fleetIn(source string, n int) (files tree, name string) {
	each := func(format string) string {
		return repeated(n, func(i int) string { return fmt.Sprintf(format, fleetName(i), i, i%4) })
	}
	switch source {
	case "yaml", "json":
		text := each("%s:\n  id: %d\n  role: r%d\n")
		if source == "json" {
			text = "{" + strings.TrimPrefix(each(`,"%s": {"id": %d, "role": "r%d"}`+"\n"), ",") + "}"
		}
		return tree{"vms.tf": fmt.Sprintf(`locals { vms = %sdecode(file("vms.%[1]s")) }`, source), "vms." + source: text}, "local.vms"
	case "list":
		return tree{
			"vms.tf": "variable \"vms\" {}", "terraform.tfvars": "vms = [\n" + each("{ name = %q, id = %d, role = \"r%d\" },\n") + "]",
		}, "var.vms"
	}
	return tree{
		"vms.tf":           "variable \"vms\" { type = " + mapType + " }",
		"terraform.tfvars": "vms = {\n" + each("%s = { id = %d, role = \"r%d\" }\n") + "}",
	}, "var.vms"
}

// idiom reads the whole fleet, VMS, for each guest. It gives the guest's position, which becomes its VMID less 100.
type idiom struct{ name, source, position string }

var idioms = []idiom{
	{"index of keys", "map", `index(keys(VMS), each.key)`},
	{"yaml", "yaml", `index(sort(keys(VMS)), each.key)`},
	{"json", "json", `values(VMS)[index(keys(VMS), each.key)].id`},
	{"lookup and merge", "map", `lookup(merge(VMS, { other = null }), each.key).id`},
	{"contains and length", "map", `contains(toset(keys(VMS)), each.key) && VMS != {} ? each.value.id % length(VMS) : 0`},
	{"for", "map", `{ for at, name in keys(VMS) : name => at }[each.key]`},
	{"splat", "map", `index(values(VMS)[*].id, each.value.id) + min(values(VMS)[*].id...)`},
	{"filter", "map", `4 * index([for name, vm in VMS : name if vm.role == each.value.role], each.key) + each.value.id % 4`},
	{"search", "yaml", `one([for name, vm in VMS : vm.id if each.key == name && vm.id >= 0])`},
	{"peers", "map", `one([for name, vm in VMS : vm.id if vm.role != "" && name == each.key])`},
	{"groups", "map", `4 * index(sort({ for name, vm in VMS : vm.role => name... }[each.value.role]), each.key) + each.value.id % 4`},
	{"text", "map", `index(split(",", join(",", compact([for name, vm in VMS : name]))), each.key)`},
	{"condition", "map", `index(each.key != "" ? [for name, vm in VMS : name] : tolist([]), each.key)`},
	{"file", "yaml", `yamldecode(file("vms.yaml"))[each.key].id`},
	{"count", "list", `index([for vm in VMS : vm.name], VMS[count.index].name)`},
	{"module", "map", ""},
	{"module from yaml", "yaml", ""},
	{"module blocks", "map", ""},
}

func (i idiom) root(n int) tree {
	files, name := fleetIn(i.source, n)
	main := vm("x", "for_each = VMS\nname = each.key\nvm_id = 100 + ("+i.position+")")
	switch {
	case i.source == "list":
		main = vm("x", "count = length(VMS)\nname = VMS[count.index].name\nvm_id = 100 + "+i.position)
	case i.name == "module blocks":
		main = repeated(n, func(at int) string {
			return fmt.Sprintf("module %q {\nsource = \"./vm\"\nname = %[1]q\nall = VMS\n}\n", fleetName(at))
		})
	case i.position == "":
		main = "module \"vm\" {\nsource = \"./vm\"\nfor_each = VMS\nname = each.key\nall = VMS\n}"
	}
	files["main.tf"] = strings.ReplaceAll(main, "VMS", name)
	files["vm/main.tf"] = `variable "name" {}
		variable "all" {
			type = ` + mapType + `
			validation {
				condition     = alltrue([for vm in var.all : vm.mem > 0])
				error_message = "Too small."
			}
		}
		locals { names = [for name, vm in var.all : name] }
		` + vm("x", "name = var.name\nvm_id = 100 + index(local.names, var.name)\nmemory { dedicated = var.all[var.name].mem }")
	return files
}

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// readAll loads a root, and asks what an edit of every guest asks.
func readAll(t testing.TB, dir string, n int) {
	root := mustLoad(t, Options{Dir: dir})
	if len(root.Guests()) != n || len(root.Findings()) > 0 {
		t.Fatalf("got %d guests, and %v", len(root.Guests()), root.Findings())
	}
	for i, guest := range root.Guests() {
		entry, err := root.Entry(guest.Address)
		if guest.Name != fleetName(i) || guest.VMID != 100+i || err != nil || entry.Group || len(root.Origins(guest.Address, "vm_id")) == 0 {
			t.Fatalf("guest %d is %s with VMID %d, in %+v (%v)", i, guest.Name, guest.VMID, entry, err)
		}
	}
}

func TestReadingTheWholeFleetInEachGuestIsLinear(t *testing.T) {
	tried := idioms
	if testing.Short() {
		tried = []idiom{idioms[0], idioms[len(idioms)-2]}
	}
	for _, idiom := range tried {
		t.Run(idiom.name, func(t *testing.T) {
			allocated := func(n int) uint64 {
				dir := idiom.root(n).write(t)
				return allocatedBy(func() { readAll(t, dir, n) })
			}
			if small, large := allocated(140), allocated(420); large > 4*small {
				t.Errorf("three times the guests allocate %d bytes, against %d", large, small)
			}
		})
	}
}

func TestAReusedResultLeadsToTheGuestsOwnEntry(t *testing.T) {
	files, _ := fleetIn("map", 80)
	files["main.tf"] = "locals { roles = { for name, vm in var.vms : vm.role => name... } }\n" +
		vm("x", "for_each = var.vms\nname = each.key\ndescription = join(\",\", sort(local.roles[each.value.role]))")
	root := files.load(t)
	last := mustFind(t, root, fleetName(79))
	mentions(t, last.Attributes.Text("description"), fleetName(3)+","+fleetName(7))
	var selectors []string
	for _, origin := range root.Origins(last.Address, "description") {
		if origin.Role == Selects && origin.Key == "role" && origin.Field != nil {
			selectors = append(selectors, origin.Name())
		}
	}
	same(t, "own selector", selectors, "vms."+fleetName(79)+".role")
}

// doubling gives locals l0 to l40, each made from the one before, which the step calls L.
func doubling(first, step string) tree {
	return tree{"main.tf": "locals {\nl0 = " + first + "\n" + repeated(40, func(i int) string {
		return fmt.Sprintf("l%d = %s\n", i+1, strings.ReplaceAll(step, "L", fmt.Sprint("local.l", i)))
	}) + "}"}
}

func fanOut(calls func(source string) string) tree {
	files := tree{"main.tf": calls("./m0"), "m30/main.tf": vm("x", `name = "a"`)}
	for i := range 30 {
		files[fmt.Sprintf("m%d/main.tf", i)] = calls(fmt.Sprint("../m", i+1))
	}
	return files
}

func aliases(level string) tree {
	return tree{"main.tf": `locals { a = yamldecode(file("f.yaml")) }`, "f.yaml": "a0: &a0 {x: 1}\n" + repeated(30, func(i int) string {
		return fmt.Sprintf("a%d: &a%[1]d %s\n", i+1, strings.ReplaceAll(level, "A", fmt.Sprint("*a", i)))
	})}
}

func oneLocal(expression string) tree { return tree{"main.tf": "locals {\na = " + expression + "\n}"} }

func nestedLoops(result string) tree {
	return oneLocal("[for a in range(256) : [for b in range(256) : [for c in range(256) : " + result + "]]]")
}

const megabyte = `format("%1000000s", "")`

// runaways are small roots that ask for endless work. Only the benchmark runs the slow ones.
var runaways = []struct {
	name, place string
	files       tree
	slow        bool
}{
	{"nested loops", "main.tf:2", nestedLoops(`a + b + c`), false},
	{"nested loops of one value", "main.tf:2", nestedLoops(`c`), false},
	{"nested loops of objects", "main.tf:2", nestedLoops(`{ a = a, b = b, c = c }`), true},
	{"nested loops of names", "main.tf:2", nestedLoops(`"${a}-${b}-${c}"`), true},
	{"nested loops that keep nothing", "main.tf:2", nestedLoops(`c if a + b < c - 999`), true},
	{"loops in each instance", "main.tf:3", tree{
		"main.tf": vm("x", "count = 40000\nname = [for a in range(99) : [for b in range(99) : a + b + count.index]][0][0]"),
	}, true},
	{"aliases", "f.yaml:", aliases("[A, A]"), false},
	{"merged aliases", "f.yaml:", aliases("{<<: A, l: A, r: A}"), false},
	{"module fan-out", "/main.tf:", fanOut(func(source string) string {
		return fmt.Sprintf("module \"a\" { source = %q }\nmodule \"b\" { source = %[1]q }", source)
	}), false},
	{"module fan-out by count", "/main.tf:1", fanOut(func(source string) string {
		return fmt.Sprintf("module \"a\" {\nsource = %q\ncount = 2\n}", source)
	}), true},
	{"setproduct", "main.tf:2", oneLocal(`setproduct(range(256), range(256), range(256))`), false},
	{"padding", "main.tf:2", oneLocal(`format("%9999999999s", "")`), false},
	{"padding in a list", "main.tf:2", oneLocal(`formatlist("%900000s", range(1000))`), false},
	{"separator", "main.tf:2", oneLocal(`join(` + megabyte + `, range(1000))`), false},
	{"indent", "main.tf:2", oneLocal(`indent(99999, replace(` + megabyte + `, " ", "\n"))`), false},
	{"replace", "main.tf:2", oneLocal(`replace(` + megabyte + `, "/ /", ` + megabyte + `)`), false},
	{"split", "main.tf:2", oneLocal(`split("", ` + megabyte + `)`), false},
	{"doubling lists", "main.tf:", doubling("[1, 2]", "concat(L, L)"), true},
	{"doubling flattened lists", "main.tf:", doubling("[1, 2]", "flatten([L, L])"), true},
	{"doubling objects", "main.tf:", doubling("1", "tomap({ a = L, b = L })"), true},
	{"doubling strings", "main.tf:", doubling(`"ab"`, `"${L}${L}"`), false},
	{"doubling by join", "main.tf:", doubling(`"ab"`, `join("", [L, L])`), true},
	{"doubling by jsonencode", "main.tf:", doubling(`"ab"`, `jsonencode([L, L])`), true},
	{"doubling templates", "main.tf:1", tree{
		"main.tf": `locals { a = templatefile("t.tpl", { n = 40 }) }`,
		"t.tpl":   `%{if n > 0}${templatefile("t.tpl", { n = n - 1 })}${templatefile("t.tpl", { n = n - 1 })}%{endif}`,
	}, true},
}

func mustRefuse(t testing.TB, dir, place string) {
	t.Helper()
	if _, err := Load(Options{Dir: dir}); !errors.Is(err, errLimit) || !strings.Contains(err.Error(), place) {
		t.Errorf("got %v, want a refusal at %s", err, place)
	}
}

func TestRunawayRootsAreRefused(t *testing.T) {
	for _, runaway := range runaways {
		if !runaway.slow && (!testing.Short() || strings.Contains(runaway.name, "alias")) {
			t.Run(runaway.name, func(t *testing.T) { mustRefuse(t, runaway.files.write(t), runaway.place) })
		}
	}
}

func TestOnlyTheKeysOfAMapLeadToItsKeys(t *testing.T) {
	root := idioms[0].root(3).load(t)
	for _, origin := range root.Origins(mustFind(t, root, fleetName(1)).Address, "vm_id") {
		if len(origin.Field) > 0 {
			t.Errorf("the VMID is said to come from %s", origin.Name())
		}
	}
}

func TestACostlyRuleIsLeftToThePlan(t *testing.T) {
	root := tree{"main.tf": `variable "v" {
		default = 256
		validation {
			condition     = can(setproduct(range(var.v), range(var.v), range(var.v)))
			error_message = "No."
		}
	}`}.load(t)
	equal(t, "findings", len(root.Findings()), 1)
	equal(t, "finding", root.Findings()[0].Code, "validation-deferred")
}

func TestALargeFleetEarnsItsBudget(t *testing.T) {
	root := tree{"main.tf": vm("x", "count = 4000\ndescription = length([for i in range(100) : count.index])")}.load(t)
	equal(t, "guests", len(root.Guests()), 4000)
}

func TestEachGuestListsAllTheOthers(t *testing.T) {
	const n = 40
	files, _ := fleetIn("map", n)
	files["main.tf"] = vm("x", `for_each = var.vms
		name = each.key
		vm_id = sum([for name, vm in var.vms : vm.id if name != each.key])
		description = length([for vm in var.vms : 1 if vm.role != each.value.role])`)
	for i, guest := range files.load(t).Guests() {
		if guest.VMID != n*(n-1)/2-i || guest.Attributes.Int("description") != n-n/4 {
			t.Errorf("guest %d has %v", i, guest.Attributes)
		}
	}
}
