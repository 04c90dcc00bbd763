package watching

import (
	"context"
	"fmt"
	"runtime"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
)

const screenRows = 40

func listed(v View) bool { return len(v.Snapshot.Guests) > 0 }

func asked(vmids []int) func(View) bool {
	return func(v View) bool {
		for _, vmid := range vmids {
			if v.Addresses[vmid].String() == "not asked yet" {
				return false
			}
		}
		return true
	}
}

// start runs a monitor until stop is called.
func start(b *testing.B, cluster Cluster) (w *watcher, stop func()) {
	ctx, cancel := context.WithCancel(b.Context())
	w = &watcher{Monitor: monitorOf(cluster)}
	go w.Run(ctx)
	return w, func() {
		cancel()
		for range w.Updates() { //nolint:revive // it is closed once the monitor has ended
		}
	}
}

// BenchmarkFirstScreen reports when the list is there, and when the sound agents among the rows on screen have answered.
func BenchmarkFirstScreen(b *testing.B) {
	for _, c := range []struct{ guests, hangingEvery int }{{500, 0}, {5000, 0}, {5000, 20}} {
		b.Run(fmt.Sprintf("guests=%d/hangingEvery=%d", c.guests, c.hangingEvery), func(b *testing.B) {
			faults := sim.Faults{Latency: latency, Agents: map[int]sim.Agent{}}
			var sound []int
			for _, vmid := range span(500, screenRows) {
				if c.hangingEvery > 0 && vmid%c.hangingEvery == 0 {
					faults.Agents[vmid] = sim.AgentHanging
				} else {
					sound = append(sound, vmid)
				}
			}
			var toList, toAddresses time.Duration
			for b.Loop() {
				b.StopTimer()
				cluster, client := simulate(b, sim.Options{Guests: c.guests, Faults: faults}, (*sim.Cluster).Connection)
				b.StartTimer()
				began := time.Now()
				w, stop := start(b, client)
				w.until(b, "the list", listed)
				toList += time.Since(began)
				w.Prioritize(span(500, screenRows))
				w.until(b, "the addresses", asked(sound))
				toAddresses += time.Since(began)
				stop()
				cluster.Close()
			}
			b.ReportMetric(toList.Seconds()/float64(b.N), "s/list")
			b.ReportMetric(toAddresses.Seconds()/float64(b.N), "s/addresses")
		})
	}
}

// BenchmarkRequests counts the requests of the first round, and of a refresh after it.
func BenchmarkRequests(b *testing.B) {
	const refreshes = 3
	for b.Loop() {
		cluster, client := simulate(b, sim.Options{Guests: 500, Faults: sim.Faults{Latency: latency}}, (*sim.Cluster).Connection)
		w, stop := start(b, client)
		var running []int
		for _, guest := range w.until(b, "the list", listed).Snapshot.Guests {
			if guest.Running() {
				running = append(running, guest.VMID)
			}
		}
		nextRefresh := func() {
			last := w.view.Snapshot.At
			w.until(b, "a refresh", func(v View) bool { return v.Snapshot.At.After(last) })
		}
		w.until(b, "every address", asked(running))
		b.ReportMetric(float64(cluster.Requests("/nodes/"))/float64(len(running)), "requests/guest")
		nextRefresh()
		cluster.ResetCounters()
		for range refreshes {
			nextRefresh()
		}
		b.ReportMetric(float64(cluster.Requests(""))/refreshes, "requests/refresh")
		stop()
	}
}

// BenchmarkMemoryOverRefreshes reports how far the heap grows over 10,000 refreshes, in which guests come and go.
func BenchmarkMemoryOverRefreshes(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1024
	}
	for b.Loop() {
		cluster, client := simulate(b, sim.Options{Guests: 50}, (*sim.Cluster).Connection)
		w, stop := start(b, client)
		w.Prioritize(span(500, screenRows))
		var warm float64
		for refresh := range 10_500 {
			if refresh%10 == 0 {
				cluster.Remove(100_000 + refresh - 10)
				cluster.Add(sim.NewVM(100_000+refresh, "passing", "pve1"))
				cluster.ResetCounters()
			}
			if refresh == 500 {
				warm = heap()
			}
			last := w.view.Snapshot.At
			w.Refresh()
			w.until(b, "a refresh", func(v View) bool { return v.Snapshot.At.After(last) })
		}
		b.ReportMetric(warm, "KiB-before")
		b.ReportMetric(heap(), "KiB-after")
		stop()
	}
}
