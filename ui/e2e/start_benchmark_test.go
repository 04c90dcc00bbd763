package e2e

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

// BenchmarkFirstFrame times the console from its start, against a cluster that never answers.
func BenchmarkFirstFrame(b *testing.B) {
	for _, workloads := range []int{100, 1000} {
		b.Run(fmt.Sprint("workloads=", workloads), func(b *testing.B) {
			l := newLab(b, unapplied)
			l.run("add", "app-0001", "--count", strconv.Itoa(workloads), "--offline", "ip_address=dhcp").ok()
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
