package watching

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pvefleet/model"
)

const latency = 20 * time.Millisecond

// fake is a cluster without sockets, so that tests of timing run on synctest's clock.
type fake struct {
	mutex     sync.Mutex
	guests    map[int]model.LiveGuest
	configs   map[int]model.GuestConfig
	addresses map[int]model.Address
	hanging   map[int]bool
	hidden    map[int]bool
	tasks     []model.Task
	err       error
	tasksErr  error
	applying  bool

	requests []string
	// agentSlots stands for the client's limit on a node.
	agentSlots map[string]chan struct{}
}

func newFake(count int) *fake {
	f := &fake{
		guests: map[int]model.LiveGuest{}, configs: map[int]model.GuestConfig{}, addresses: map[int]model.Address{},
		hanging: map[int]bool{}, hidden: map[int]bool{}, agentSlots: map[string]chan struct{}{},
	}
	for i := range count {
		f.add(100+i, time.Hour)
	}
	return f
}

func ipOf(vmid int) string { return fmt.Sprintf("10.0.%d.%d", vmid/250, vmid%250+1) }

func (f *fake) add(vmid int, uptime time.Duration) {
	node := "pve" + strconv.Itoa(1+vmid%3)
	name := "vm-" + strconv.Itoa(vmid)
	f.guests[vmid] = model.LiveGuest{VMID: vmid, Kind: model.KindVM, Name: name, Node: node, Status: "running", Uptime: uptime}
	f.configs[vmid] = model.GuestConfig{"agent": "1"}
	f.addresses[vmid] = model.Address{IP: ipOf(vmid), State: model.AddressOK}
	if f.agentSlots[node] == nil {
		f.agentSlots[node] = make(chan struct{}, 2)
	}
}

func (f *fake) change(change func()) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	change()
}

func (f *fake) edit(vmid int, change func(*model.LiveGuest)) {
	f.change(func() {
		guest := f.guests[vmid]
		change(&guest)
		f.guests[vmid] = guest
	})
}

func (f *fake) answer(vmid int, address model.Address) {
	f.change(func() { f.addresses[vmid] = address })
}

// takeRequests returns the requests since the last call.
func (f *fake) takeRequests() (requests []string) {
	f.change(func() { requests, f.requests = f.requests, nil })
	return requests
}

func count(requests []string, name string) int {
	return len(slices.DeleteFunc(slices.Clone(requests), func(r string) bool { return r != name }))
}

func reply[T any](ctx context.Context, f *fake, name string, delay time.Duration, read func() T) (value T, err error) {
	f.change(func() { f.requests = append(f.requests, name) })
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		return value, ctx.Err()
	}
	f.change(func() {
		if err = f.err; err == nil {
			value = read()
		}
	})
	return value, err
}

func (f *fake) Snapshot(ctx context.Context) (model.Snapshot, error) {
	return reply(ctx, f, "list", latency, func() model.Snapshot {
		snapshot := model.Snapshot{At: time.Now()}
		for _, vmid := range slices.Sorted(maps.Keys(f.guests)) {
			if !f.hidden[vmid] {
				snapshot.Guests = append(snapshot.Guests, f.guests[vmid])
			}
		}
		return snapshot
	})
}

func (f *fake) Config(ctx context.Context, guest model.LiveGuest) (model.GuestConfig, error) {
	return reply(ctx, f, "config "+strconv.Itoa(guest.VMID), latency, func() model.GuestConfig { return maps.Clone(f.configs[guest.VMID]) })
}

func (f *fake) Address(ctx context.Context, guest model.LiveGuest, config model.GuestConfig) (model.Address, error) {
	if address, evident := model.EvidentAddress(guest, config); evident {
		return address, nil
	}
	var slots chan struct{}
	var hangs bool
	f.change(func() { slots, hangs = f.agentSlots[guest.Node], f.hanging[guest.VMID] })
	slots <- struct{}{}
	defer func() { <-slots }()
	name := "agent " + strconv.Itoa(guest.VMID)
	if hangs {
		return reply(ctx, f, name, 3*time.Second, func() model.Address { return model.Address{State: model.AddressAgentSilent} })
	}
	return reply(ctx, f, name, latency, func() model.Address { return f.addresses[guest.VMID] })
}

func (f *fake) Tasks(ctx context.Context) ([]model.Task, error) {
	var failure error
	tasks, err := reply(ctx, f, "tasks", latency, func() []model.Task {
		failure = f.tasksErr
		return f.tasks
	})
	return tasks, errors.Join(err, failure)
}

func (f *fake) ClusterStatus(ctx context.Context) (model.ClusterStatus, error) {
	return reply(ctx, f, "status", latency, func() model.ClusterStatus { return model.ClusterStatus{Name: "lab", Quorate: true} })
}

func (f *fake) Permissions(ctx context.Context) (model.Permissions, error) {
	return reply(ctx, f, "permissions", latency, func() model.Permissions { return model.Permissions{"/": {"VM.Audit": true}} })
}

func (f *fake) VMIDTaken(ctx context.Context, vmid int) (bool, error) {
	return reply(ctx, f, "probe", latency, func() bool { return f.guests[vmid].VMID != 0 })
}

func (f *fake) Version(ctx context.Context) (string, error) {
	return reply(ctx, f, "version", latency, func() string { return "9.0.3" })
}

func (f *fake) Endpoint() string { return "pve.test:8006" }

func (f *fake) SetApplying(applying bool) { f.change(func() { f.applying = applying }) }

// watcher is a running monitor with its latest view.
type watcher struct {
	*Monitor
	view View
}

func monitorOf(cluster Cluster) *Monitor {
	return NewConnectingMonitor(func() (Cluster, error) { return cluster, nil })
}

func watch(t testing.TB, monitor *Monitor) *watcher {
	done := make(chan struct{})
	go func() {
		defer close(done)
		monitor.Run(t.Context())
	}()
	t.Cleanup(func() { <-done })
	return &watcher{Monitor: monitor}
}

// after lets time pass on synctest's clock, and returns the latest view.
func (w *watcher) after(duration time.Duration) View {
	<-time.After(duration)
	synctest.Wait()
	select {
	case w.view = <-w.Updates():
	default:
	}
	return w.view
}

// until waits for a view that meets a condition.
func (w *watcher) until(t testing.TB, what string, condition func(View) bool) View {
	t.Helper()
	deadline := time.After(time.Minute)
	for !condition(w.view) {
		select {
		case w.view = <-w.Updates():
		case <-deadline:
			t.Fatalf("no view with %s; the last error was %v", what, w.view.Err)
		}
	}
	return w.view
}

func span(first, count int) []int {
	vmids := make([]int, count)
	for i := range vmids {
		vmids[i] = first + i
	}
	return vmids
}

func withoutAddress(view View, vmids []int) []int {
	return slices.DeleteFunc(slices.Clone(vmids), func(vmid int) bool { return view.Addresses[vmid].IP != "" })
}
