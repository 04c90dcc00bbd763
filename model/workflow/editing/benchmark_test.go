package editing

import (
	"fmt"
	"strings"
	"testing"
)

// eachSize runs a benchmark on the typed map of tfvars-map, with 100 and 1,000 workloads.
func eachSize(b *testing.B, propose func(Editor) (*Proposal, error)) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var text strings.Builder
			text.WriteString("proxmox_endpoint = \"https://127.0.0.1\"\nproxmox_api_token = \"a@pve!b=secret\"\nworkloads = {\n")
			for i := range size {
				fmt.Fprintf(&text, "  \"vm-%d\" = { vm_id = %d, memory = 4096, ip_address = \"10.0.%d.%d/16\", gateway = \"10.0.0.1\", tags = [\"web\"] }\n", i, 100+i, i/250, i%250+2)
			}
			w := exampleBench(b, "tfvars-map")
			w.write("terraform.tfvars", text.String()+"}\n")
			editor := w.editor()
			b.ReportAllocs()
			for b.Loop() {
				if proposal := w.proposed(propose(editor)); len(proposal.Changes) == 0 || proposal.Blocked() {
					b.Fatalf("got %+v", proposal.Findings)
				}
			}
		})
	}
}

// BenchmarkFieldConsequence is one keystroke in the form: the splice, its proof, the diff, the impact and the guardrails.
func BenchmarkFieldConsequence(b *testing.B) {
	eachSize(b, func(e Editor) (*Proposal, error) { return e.Set(setRequest("vm-50", "memory=8G")) })
}

func BenchmarkSetOnEveryGuest(b *testing.B) {
	request := setRequest("vm-50", "memory_mb=8G", "tags+=large")
	request.Tag = "web"
	eachSize(b, func(e Editor) (*Proposal, error) { return e.Set(request) })
}

func BenchmarkAddThree(b *testing.B) {
	eachSize(b, func(e Editor) (*Proposal, error) { return e.Add(AddRequest{Name: "new-1", Like: "vm-50", Count: 3}) })
}
