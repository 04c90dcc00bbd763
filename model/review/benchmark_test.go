package review

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"syscall"
	"testing"
	"time"
)

// fleetPlan multiplies one guest of a recording, with its snippet, and repeats the
// values where Terraform does: in the drift, the planned values and the prior state.
func fleetPlan(b *testing.B, guests int) []byte {
	var recording, quiet struct {
		Changes       []json.RawMessage `json:"resource_changes"`
		Drift         []json.RawMessage `json:"resource_drift"`
		Configuration json.RawMessage
	}
	if err := json.Unmarshal(documentOf(b, "vendor-data-change", "plan.json"), &recording); err != nil {
		b.Fatal(err)
	}
	if err := json.Unmarshal(documentOf(b, "no-changes", "plan.json"), &quiet); err != nil {
		b.Fatal(err)
	}
	multiply := func(resources []json.RawMessage) string {
		var copies []string
		for _, resource := range resources {
			for i := 0; i < guests && bytes.Contains(resource, []byte("db-01")); i++ {
				copies = append(copies, strings.NewReplacer("db-01", fmt.Sprint("db-", i), "121", fmt.Sprint(10_000+i),
					"10.0.0.21/24", fmt.Sprintf("10.1.%d.%d/8", i/250, i%250+1), "password-one", fmt.Sprint("password-", i)).Replace(string(resource)))
			}
		}
		return strings.Join(copies, ",")
	}
	changes := multiply(recording.Changes)
	return fmt.Appendf(nil, `{"format_version":"1.2","planned_values":{"root_module":{"resources":[%s]}},"resource_drift":[%s],`+
		`"resource_changes":[%s],"prior_state":{"values":{"root_module":{"resources":[%s]}}},"configuration":%s}`,
		changes, multiply(quiet.Drift), changes, multiply(quiet.Drift), recording.Configuration)
}

// watchHeap samples the heap, garbage included, until the function that it returns asks for the peak.
func watchHeap() (peak func() uint64) {
	runtime.GC()
	result := make(chan uint64)
	go func() {
		sample, highest := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case result <- highest:
				return
			case <-tick:
				metrics.Read(sample)
				highest = max(highest, sample[0].Value.Uint64())
			}
		}
	}()
	return func() uint64 { return <-result }
}

func mustParse(b *testing.B, document []byte) *Plan {
	plan, err := Parse(bytes.NewReader(document))
	if err != nil {
		b.Fatal(err)
	}
	return plan
}

// processorTime leaves out the time that a busy machine gives to other programs.
func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkReview parses and reviews the worst case: a snippet cascade in which each VM has a password of its own.
func BenchmarkReview(b *testing.B) {
	for _, guests := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(guests, "VMs"), func(b *testing.B) {
			document := fleetPlan(b, guests)
			survey := soundCluster(mustParse(b, document))
			b.SetBytes(int64(len(document)))
			b.ReportAllocs()
			var review *Review
			peak, started := watchHeap(), processorTime()
			for b.Loop() {
				review = Of(mustParse(b, document), Context{Survey: survey})
			}
			b.ReportMetric((processorTime()-started).Seconds()/float64(b.N), "cpu-s/op")
			if lost := len(review.Losses()); lost != guests {
				b.Fatalf("%d guests are recreated", lost)
			}
			b.ReportMetric(float64(len(document))/1e6, "plan-MB")
			b.ReportMetric(float64(peak())/1e6, "peak-MB")
		})
	}
}
