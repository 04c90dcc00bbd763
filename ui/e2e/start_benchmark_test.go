package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

func (l *lab) declareApps(count int) {
	var entries strings.Builder
	for i := range count {
		fmt.Fprintf(&entries, "\n  app-%04d = { vm_id = %d, cores = 1, memory = 512, ip_address = \"dhcp\" }", i+1, 1000+i)
	}
	l.replace("terraform.tfvars", "\nworkloads = {", "\nworkloads = {"+entries.String())
}

// BenchmarkFirstFrame times the console from its start, against a cluster that never answers.
func BenchmarkFirstFrame(b *testing.B) {
	for _, workloads := range []int{100, 1000} {
		b.Run(fmt.Sprint("workloads=", workloads), func(b *testing.B) {
			l := newLab(b, unapplied)
			l.declareApps(workloads)
			l.cluster.SetFaults(sim.Faults{Stall: true})
			var frame, list time.Duration
			for b.Loop() {
				began := time.Now()
				console := startTerminal(b, l.command(), 160, 45).expect("1 Fleet")
				frame += time.Since(began)
				console.expect("app-0001")
				list += time.Since(began)
				console.send("q").wait()
			}
			b.ReportMetric(float64(frame.Milliseconds())/float64(b.N), "ms/frame")
			b.ReportMetric(float64(list.Milliseconds())/float64(b.N), "ms/list")
		})
	}
}
