package config

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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
		const fields = `vm_id = %d, cores = 2, memory = 4096, ip_address = "10.0.%d.%d/16", gateway = "10.0.0.1", tags = ["web"]`
		fmt.Fprintf(&text, `  "vm-%d" = { `+fields+" }\n", i, 100+i, i/250, i%250+2)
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
			root := mustLoad(b, Options{Dir: dir})
			overlay := map[string][]byte{"terraform.tfvars": []byte(strings.Replace(variables, "4096", "8192", 1))}
			b.ReportAllocs()
			for b.Loop() {
				if _, err := root.With(overlay); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// reportPeak adds the process's peak memory, which is the benchmark's own when it is run alone.
func reportPeak(b *testing.B) {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}

// BenchmarkIdiom loads fleets in which each guest reads the whole fleet.
func BenchmarkIdiom(b *testing.B) {
	for _, n := range []int{2000, 10_000} {
		for _, idiom := range idioms {
			b.Run(fmt.Sprint(n, "/", idiom.name), func(b *testing.B) {
				dir := idiom.root(n).write(b)
				b.ReportAllocs()
				for b.Loop() {
					if guests := mustLoad(b, Options{Dir: dir}).Guests(); len(guests) != n || guests[n-1].VMID != 99+n {
						b.Fatalf("got %d guests", len(guests))
					}
				}
				reportPeak(b)
			})
		}
	}
}

// BenchmarkGenerated loads 10,000 guests that a few lines declare, which is the least text that can earn their budget.
func BenchmarkGenerated(b *testing.B) {
	dir := tree{
		"main.tf": `locals {
			vms = flatten([for rack in range(100) : [for slot in range(100) : {
				name = format("r%02d-%02d", rack, slot), id = 100 + 100 * rack + slot, role = "rack-${rack}"
				mem = slot < 10 ? 8192 : 2048, tags = ["rack-${rack}", "all"], ip = cidrhost("10.0.0.0/8", 256 * rack + slot + 2)
			}]])
		}
		module "fleet" {
			source = "./fleet"
			vms    = { for vm in local.vms : vm.name => vm }
		}`,
		"fleet/main.tf": "variable \"vms\" { type = " + mapType + " }\n" + vm("x", "for_each = var.vms\nname = each.key\nvm_id = each.value.id"),
	}.write(b)
	b.ReportAllocs()
	for b.Loop() {
		equal(b, "guests", len(mustLoad(b, Options{Dir: dir}).Guests()), 10_000)
	}
	reportPeak(b)
}

func BenchmarkRefusal(b *testing.B) {
	for _, runaway := range runaways {
		b.Run(runaway.name, func(b *testing.B) {
			dir := runaway.files.write(b)
			b.ReportAllocs()
			for b.Loop() {
				mustRefuse(b, dir, runaway.place)
			}
			reportPeak(b)
		})
	}
}
