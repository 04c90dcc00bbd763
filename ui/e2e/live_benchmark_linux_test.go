package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

const requestLatency = 20 * time.Millisecond

func slowLab(b *testing.B, guests int) *lab {
	l := newLab(b, unapplied, withUnmanaged(guests))
	l.cluster.SetFaults(sim.Faults{Latency: requestLatency})
	return l
}

// BenchmarkStatus runs status --json, with every address.
func BenchmarkStatus(b *testing.B) {
	for _, guests := range []int{500, 5000} {
		b.Run(fmt.Sprint("guests=", guests), func(b *testing.B) {
			l := slowLab(b, guests)
			for b.Loop() {
				if addresses := strings.Count(l.run("status", "--json").ok().stdout, `"ip_state": "ok"`); addresses != guests*9/10 {
					b.Fatalf("%d addresses", addresses)
				}
			}
		})
	}
}

// awaitFirstRound returns once every running guest has been asked, as the simulator stops one in ten.
func awaitFirstRound(l *lab, guests int) {
	l.eventually("every guest is asked", func() bool { return l.cluster.Requests("interfaces") >= guests*9/10 })
}

// BenchmarkConsoleStart times the console from its start, and reports its peak memory after the first round.
func BenchmarkConsoleStart(b *testing.B) {
	for _, guests := range []int{500, 5000} {
		b.Run(fmt.Sprint("guests=", guests), func(b *testing.B) {
			for b.Loop() {
				l := slowLab(b, guests)
				began := time.Now()
				console := startTerminal(b, l.command(), 160, 45).expect("● running")
				b.ReportMetric(time.Since(began).Seconds(), "s/list")
				console.await("show every address", func(screen string) bool { return !strings.Contains(screen, "not asked") })
				b.ReportMetric(time.Since(began).Seconds(), "s/addresses")
				awaitFirstRound(l, guests)
				status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", console.process.Process.Pid))
				must(b, err)
				peak, err := strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1], 64)
				must(b, err)
				b.ReportMetric(peak*1024/1e6, "MB-peak")
				console.send("q").wait()
			}
		})
	}
}

// BenchmarkConsoleIdle reports the share of one core that the console takes over six refreshes, with 500 guests.
// The root is in a git repository, which the console also watches.
func BenchmarkConsoleIdle(b *testing.B) {
	const guests = 500
	for b.Loop() {
		l := slowLab(b, guests)
		l.env = append(l.env, "GIT_CONFIG_NOSYSTEM=1")
		l.git("init")
		l.git("add", ".")
		l.git("-c", "user.name=me", "-c", "user.email=me@example.invalid", "commit", "--message", "Start")
		console := startTerminal(b, l.command(), 160, 45)
		refreshes := func(count int) {
			want := l.cluster.Requests("/cluster/resources") + count
			l.eventually("the console refreshes", func() bool { return l.cluster.Requests("/cluster/resources") >= want })
		}
		awaitFirstRound(l, guests)
		refreshes(2)
		began, before := time.Now(), processorTime(b, console.process.Process.Pid)
		refreshes(6)
		b.ReportMetric(100*float64(processorTime(b, console.process.Process.Pid)-before)/float64(time.Since(began)), "%CPU")
		console.send("q").wait()
	}
}

func processorTime(b *testing.B, pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	if err != nil || len(threads) == 0 {
		b.Fatalf("the kernel keeps no schedstat for process %d: %v", pid, err)
	}
	for _, thread := range threads {
		statistics, err := os.ReadFile(thread)
		must(b, err)
		nanoseconds, err := strconv.ParseInt(strings.Fields(string(statistics))[0], 10, 64)
		must(b, err)
		total += time.Duration(nanoseconds)
	}
	return total
}
