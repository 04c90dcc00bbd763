package e2e

import (
	"fmt"
	"testing"
	"time"
)

// planRounds evens out the noise, which in a single plan is greater than what is measured.
const planRounds = 7

// BenchmarkPlanBesideTerraform alternates the two, so that both meet the same load on the machine.
func BenchmarkPlanBesideTerraform(b *testing.B) {
	for _, guests := range []int{10, 100} {
		b.Run(fmt.Sprintf("guests=%d", guests), func(b *testing.B) {
			l := newLab(b)
			l.declareApps(guests - 4)
			l.terraform("apply", "-auto-approve").ok()
			l.replace("terraform.tfvars", "= 8192", "= 16384")
			var bare, ours time.Duration
			for b.Loop() {
				for range planRounds {
					started := time.Now()
					l.terraform("plan", "-out", l.home+"/tfplan").ok()
					l.terraform("show", "-json", l.home+"/tfplan").ok()
					between := time.Now()
					l.run("plan").ok().says("1 restart")
					bare, ours = bare+between.Sub(started), ours+time.Since(between)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bare.Seconds()/float64(b.N*planRounds), "terraform-s/op")
			b.ReportMetric(ours.Seconds()/float64(b.N*planRounds), "pvefleet-s/op")
			b.ReportMetric(100*(ours.Seconds()/bare.Seconds()-1), "%-slower")
		})
	}
}
