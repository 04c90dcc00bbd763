package e2e

import (
	"testing"
	"time"
)

// BenchmarkPlanOfABatch times a plan with one target, as a roll makes it, against a whole plan of 200 guests. Both include their review.
func BenchmarkPlanOfABatch(b *testing.B) {
	const rounds, guest = 2, `proxmox_virtual_environment_vm.workload["app-0001"]`
	l := newLab(b)
	l.declareApps(196)
	l.terraform("apply", "-auto-approve").ok()
	plan := func(args ...string) time.Duration {
		started := time.Now()
		l.run(append([]string{"plan", "--replace", guest}, args...)...).ok().says("1 recreate")
		return time.Since(started)
	}
	var whole, batch time.Duration
	for b.Loop() {
		for range rounds {
			whole, batch = whole+plan(), batch+plan("--target", guest)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(whole.Seconds()/float64(b.N*rounds), "whole-s/op")
	b.ReportMetric(batch.Seconds()/float64(b.N*rounds), "batch-s/op")
	b.ReportMetric(100*batch.Seconds()/whole.Seconds(), "%-of-whole")
}
