package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// largeFleet is the typed map of tfvars-map with n workloads.
func largeFleet(b *testing.B, n int) (dir, variables string) {
	files := tree{}
	for _, name := range []string{"main.tf", "providers.tf", "variables.tf"} {
		content, err := os.ReadFile(filepath.Join("..", "..", "testdata", "fleets", "tfvars-map", name))
		if err != nil {
			b.Fatal(err)
		}
		files[name] = string(content)
	}
	var text strings.Builder
	text.WriteString("proxmox_endpoint = \"https://127.0.0.1\"\nproxmox_api_token = \"a@pve!b=c\"\nworkloads = {\n")
	for i := range n {
		fmt.Fprintf(&text, "  \"vm-%d\" = { vm_id = %d, cores = 2, memory = 4096, ip_address = \"10.0.%d.%d/16\", gateway = \"10.0.0.1\", tags = [\"web\"] }\n", i, 100+i, i/250, i%250+2)
	}
	files["terraform.tfvars"] = text.String() + "}\n"
	return files.write(b), files["terraform.tfvars"]
}

var fleetSizes = []int{100, 1000, 2000}

func BenchmarkLoad(b *testing.B) {
	for _, n := range fleetSizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir, _ := largeFleet(b, n)
			b.ReportAllocs()
			for b.Loop() {
				if got := len(mustLoad(b, Options{Dir: dir}).Guests()); got != n {
					b.Fatalf("got %d guests", got)
				}
			}
		})
	}
}

func BenchmarkWithOneEdit(b *testing.B) {
	for _, n := range fleetSizes {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			dir, variables := largeFleet(b, n)
			root, overlay := mustLoad(b, Options{Dir: dir}), map[string][]byte{"terraform.tfvars": []byte(strings.Replace(variables, "4096", "8192", 1))}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := root.With(overlay); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
