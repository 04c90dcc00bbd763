package config

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// spellRoot says all that can be asked of a root. The bodies that were put off are asked for last.
func spellRoot(r *Root) (lines []string) {
	say := func(parts ...any) { lines = append(lines, fmt.Sprintf("%+v", parts)) }
	say(r.Findings(), r.Secrets(), r.Files(), r.Connection().Endpoint)
	for _, guest := range r.Guests() {
		say(guest)
	}
	for _, resource := range r.Resources() {
		say(resource, r.References(resource.Address, ""))
		for _, origin := range r.Origins(resource.Address, "") {
			say(origin.Location, origin.Range, origin.Role, origin.Field, origin.Absent, origin.Leaf, origin.IsKey, origin.Variable)
		}
	}
	for _, guest := range r.Guests() {
		entry, _ := r.Entry(guest.Address)
		say(entry.Node.Range, entry.Shape, entry.Guests, len(entry.Companions), r.Uses(guest.Address))
		for _, field := range entry.Fields {
			say(field.Name, field.Value.GoString(), field.Optional, field.Sensitive, field.Unknown)
		}
	}
	return lines
}

// entangled has each way in which one guest's edit reaches another, or a body does more than give values.
var entangled = tree{
	"main.tf": `
variable "size" { default = 2 }
locals {
  vms = {
    a = { cores = 1, tags = ["x"], role = "web", extra = { cache = 1 } }
    b = { cores = 2, tags = [], role = "db", caches = 3 }
    c = { cores = 3, tags = ["y", "z"], role = "web", key = "long-enough-secret" }
  }
  hosts = { a = "pve1", b = "pve2", c = "pve1" }
  roles = { web = 1024, db = 4096 }
}
resource "proxmox_virtual_environment_vm" "template" {
  name  = "template"
  vm_id = 9000
}
resource "proxmox_virtual_environment_vm" "plain" {
  for_each    = local.vms
  name        = "plain-${each.key}"
  tags        = each.value.tags
  description = each.value.role == "web" ? try(each.value.extra.cache, "none") : "db"
  node_name   = proxmox_virtual_environment_vm.template.node_name
  clone { vm_id = proxmox_virtual_environment_vm.template.vm_id }
  cpu { cores = each.value.cores * var.size }
  memory { dedicated = lookup(local.roles, each.value.role, 512) }
}
resource "proxmox_virtual_environment_vm" "picking" {
  for_each    = local.vms
  name        = "picking-${each.key}"
  node_name   = local.hosts[each.key]
}
resource "proxmox_virtual_environment_vm" "reading" {
  for_each    = local.vms
  name        = "reading-${each.key}"
  description = "${file("note.txt")} ${sensitive(try(each.value.key, ""))}"
}
resource "proxmox_virtual_environment_vm" "counted" {
  count       = var.size
  name        = "counted-${count.index}"
  description = sum([for vm in local.vms : vm.cores])
}
module "each" {
  source   = "./vm"
  for_each = local.vms
  spec     = each.value
}`,
	"note.txt": "version 1\n",
	"vm/main.tf": `
variable "spec" { type = object({ cores = number, cache = optional(number, 1) }) }
resource "proxmox_virtual_environment_vm" "this" {
  cpu { cores = var.spec.cores }
}`,
}

var changeable = regexp.MustCompile(`\b\d+\b|"[\w./-]*"|\b(true|false)\b|\[\]|\b\w+ +=`)

// randomEdit changes one value or key in one file, or takes a line out, as sensibly or not as a user.
func randomEdit(random *rand.Rand, r *Root) (file string, content []byte) {
	file = r.Files()[random.IntN(len(r.Files()))]
	source := string(r.Source(file))
	places := changeable.FindAllStringIndex(source, -1)
	if len(places) == 0 {
		return file, []byte(source + "\n")
	}
	at := places[random.IntN(len(places))]
	old := source[at[0]:at[1]]
	fresh := []string{"3", "4096", `"web"`, `"db"`, `"3"`, "null", "[]", "true", "\n" + old, `["x"]`}[random.IntN(10)]
	switch {
	case random.IntN(8) == 0:
		at, fresh = []int{strings.LastIndexByte(source[:at[0]], '\n') + 1, at[1] + max(strings.IndexByte(source[at[1]:], '\n'), 0)}, ""
	case strings.HasSuffix(old, "="):
		fresh = strings.Fields(old)[0] + "s ="
	}
	return file, []byte(source[:at[0]] + fresh + source[at[1]:])
}

func TestWithGivesWhatAFullEvaluationGives(t *testing.T) {
	rounds, deferred := 21, 0
	if testing.Short() {
		rounds = 6
	}
	tangle := entangled.write(t)
	for seed, dir := range append(fleetDirs(t), slices.Repeat([]string{tangle}, 8)...) {
		random, start := rand.New(rand.NewPCG(uint64(seed), 7)), mustLoad(t, Options{Dir: dir})
		root, overlay := start, map[string][]byte{}
		for round := range rounds {
			if round%3 == 0 {
				root, overlay = start, map[string][]byte{}
			}
			file, content := randomEdit(random, root)
			edits := maps.Clone(overlay)
			edits[file] = content
			got, err := root.With(edits)
			want, wantErr := Load(Options{Dir: dir, Overlay: edits})
			if (err == nil) != (wantErr == nil) {
				t.Fatalf("%s, round %d: got %v, want %v", dir, round, err, wantErr)
			}
			if err != nil {
				continue
			}
			deferred += len(got.waiting())
			if diff := cmp.Diff(spellRoot(want), spellRoot(got)); diff != "" {
				t.Fatalf("%s, round %d, with %s as\n%s\n%s", dir, round, file, content, diff)
			}
			root, overlay = got, edits
		}
	}
	equal(t, "many bodies are put off", deferred > 10*rounds, true)
}

func (r *Root) waiting() (addresses []string) {
	for address, i := range r.instances {
		if i.bodyMemo.value == nil {
			addresses = append(addresses, strings.TrimPrefix(address, "proxmox_virtual_environment_vm."))
		}
	}
	slices.Sort(addresses)
	return addresses
}

func TestOnlyWhatAnEditCannotReachIsPutOff(t *testing.T) {
	root := tree{"main.tf": "locals {\nvms = { a = { mem = 1 }, b = { mem = 2 }, c = { mem = 3 } }\n}\n" +
		vm("x", "for_each = local.vms\n"+usesEach)}.load(t)
	edited, err := root.With(map[string][]byte{"main.tf": []byte(strings.Replace(string(root.Source("main.tf")), "= 1", "= 9", 1))})
	if err != nil {
		t.Fatal(err)
	}
	same(t, "put off", edited.waiting(), `x["b"]`, `x["c"]`)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() { spellRoot(edited) })
	}
	readers.Wait()
	same(t, "put off after all was asked", edited.waiting())
}
