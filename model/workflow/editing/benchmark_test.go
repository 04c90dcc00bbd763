package editing

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// largeFleet is a root of size guests, vm-0 and up, that all have the tag web.
type largeFleet func(t testing.TB, size int) workbench

func forEach(size int, line func(i int) string) string {
	var text strings.Builder
	for i := range size {
		text.WriteString(line(i))
	}
	return text.String()
}

func typedMap(t testing.TB, size int) workbench {
	w := exampleBench(t, "tfvars-map")
	entries := forEach(size, func(i int) string {
		return fmt.Sprintf("  \"vm-%d\" = { vm_id = %d, memory = 4096, "+
			"ip_address = \"10.0.%d.%d/16\", gateway = \"10.0.0.1\", tags = [\"web\"] }\n",
			i, 100+i, i/250, i%250+2)
	})
	w.write("terraform.tfvars", "proxmox_endpoint = \"https://127.0.0.1\"\nproxmox_api_token = \"a@pve!b=secret\"\n"+
		"workloads = {\n"+entries+"}\n")
	return w
}

const guestOfEach = `resource "proxmox_virtual_environment_vm" "vm" {
  for_each    = local.vms
  name        = each.key
  node_name   = "pve1"
  description = "${index(keys(local.vms), each.key)} of ${length(local.vms)}"
  tags        = each.value.tags
  memory {
    dedicated = each.value.memory
  }
}
`

// untyped is a fleet in local.vms, whose guests each read all of it.
func untyped(local, file, opening, entry, closing string) largeFleet {
	return func(t testing.TB, size int) workbench {
		entries := forEach(size, func(i int) string { return fmt.Sprintf(entry, i) })
		return benchOf(t, map[string]string{"main.tf": local + guestOfEach, file: opening + strings.TrimSuffix(entries, ",") + closing})
	}
}

var largeFleets = []struct {
	name  string
	write largeFleet
}{
	{"map", typedMap},
	{"yaml", untyped("locals {\n  vms = yamldecode(file(\"vms.yaml\"))\n}\n", "vms.yaml", "", "vm-%d:\n  memory: 4096\n  tags: [web]\n", "")},
	{"json", untyped("locals {\n  vms = jsondecode(file(\"vms.json\"))\n}\n", "vms.json",
		"{", "\n  \"vm-%d\": {\"memory\": 4096, \"tags\": [\"web\"]},", "\n}\n")},
	{"list", untyped("locals {\n  vms = { for vm in local.list : vm.name => vm }\n}\n", "list.tf",
		"locals {\n  list = [",
		"\n    # A guest.\n    {\n      name   = \"vm-%d\"\n      memory = 4096\n      tags   = [\"web\"]\n    },",
		"\n  ]\n}\n")},
}

func setOnAll(e Editor, _ int) (*Proposal, error) {
	request := setRequest("vm-5", "memory_mb=8G")
	request.Tag = "web"
	return e.Set(request)
}

func removeAQuarter(e Editor, size int) (*Proposal, error) {
	return e.Remove(RemoveRequest{Guests: strings.Fields(forEach(size/4, func(i int) string { return fmt.Sprint(" vm-", size/2+i) }))})
}

func timeProposal(b *testing.B, w workbench, propose func() (*Proposal, error)) {
	b.ReportAllocs()
	for b.Loop() {
		if proposal := w.proposed(propose()); len(proposal.Changes) == 0 || proposal.Blocked() {
			b.Fatalf("got %+v", proposal.Findings)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}

// eachSize runs a benchmark on the typed map of tfvars-map, with 100 and 1,000 workloads.
func eachSize(b *testing.B, propose func(Editor) (*Proposal, error)) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			w := typedMap(b, size)
			editor := w.editor()
			timeProposal(b, w, func() (*Proposal, error) { return propose(editor) })
		})
	}
}

// inBulk runs a benchmark on 2,000 guests in each form, from the reading of the files on, as a command does.
func inBulk(b *testing.B, propose func(Editor, int) (*Proposal, error)) {
	for _, fleet := range largeFleets {
		b.Run(fleet.name, func(b *testing.B) {
			w := fleet.write(b, 2000)
			timeProposal(b, w, func() (*Proposal, error) { return propose(w.editor(), 2000) })
		})
	}
}

// BenchmarkFieldConsequence is one keystroke in the form: the splice, its proof, the diff, the impact and the guardrails.
func BenchmarkFieldConsequence(b *testing.B) {
	eachSize(b, func(e Editor) (*Proposal, error) { return e.Set(setRequest("vm-50", "memory=8G")) })
}

func BenchmarkSetOnEveryGuest(b *testing.B) { inBulk(b, setOnAll) }

func BenchmarkRemove500(b *testing.B) { inBulk(b, removeAQuarter) }

func BenchmarkAddThree(b *testing.B) {
	eachSize(b, func(e Editor) (*Proposal, error) { return e.Add(AddRequest{Name: "new-1", Like: "vm-50", Count: 3}) })
}
