package applying

import (
	"context"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

// addressWatch follows each guest that an apply boots until it has an address and cloud-init has finished.
type addressWatch struct {
	ctx     context.Context
	stop    context.CancelFunc
	waiter  func() *watching.Waiter
	watches map[int]*guestWatch
	// cloudInit is set by the first call of waiter, if the cluster can read it.
	cloudInit cloudInitReader
}

// guestWatch is one call of the waiter. A guest gets one while it is created, and a final one after.
type guestWatch struct {
	final bool
	// timed is false for a guest that was done before following began, so its wait was not measured.
	timed bool
	stop  context.CancelFunc

	mu        sync.Mutex
	seen      watching.Progress
	cloudInit model.CloudInit
	ended     bool
}

func newAddressWatch(ctx context.Context, sources Sources) *addressWatch {
	w := &addressWatch{watches: map[int]*guestWatch{}}
	w.ctx, w.stop = context.WithCancel(ctx)
	w.waiter = sync.OnceValue(func() *watching.Waiter {
		cluster, err := sources.Cluster()
		if err != nil {
			return nil
		}
		w.cloudInit, _ = cluster.(cloudInitReader)
		return watching.NewWaiter(watching.ShareListing(cluster))
	})
	return w
}

// sync starts and stops watches as the steps progress, and copies their results into the steps.
func (w *addressWatch) sync(steps []Step, wanted bool) (changed, awaiting bool) {
	for i := range steps {
		step := &steps[i]
		// A restart is only watched once it is over, or the old address would be mistaken for the new one.
		due := wanted && step.boots() && (step.State == Done || step.State == Running && step.operation == opCreate)
		watch := w.watches[i]
		if watch != nil && (!due || watch.final != (step.State == Done)) {
			watch.stop()
		}
		if due && (watch == nil || watch.final != (step.State == Done)) && w.waiter() != nil {
			watch = w.start(step)
			w.watches[i] = watch
		}
		if watch != nil {
			changed = watch.copyTo(step, due) || changed
			awaiting = awaiting || step.Awaited
		}
	}
	return changed, awaiting
}

func (w *addressWatch) start(step *Step) *guestWatch {
	ctx, stop := context.WithCancel(w.ctx)
	watch := &guestWatch{final: step.State == Done, timed: time.Since(step.Ended) < time.Second, stop: stop, seen: step.Seen}
	guest := step.target
	target := watching.Target{VMID: guest.VMID, Name: step.Name, Declared: &model.Spec{
		Kind: guest.Kind, Started: true, Agent: guest.Agent, NICs: []model.NIC{{IPv4: guest.IPv4}},
	}}
	go func() {
		defer stop()
		// A cluster that cannot be read leaves the address unknown, and does not fail the apply.
		progress, _ := w.waiter().Wait(ctx, []watching.Target{target}, func(seen watching.Progress) {
			watch.mu.Lock()
			defer watch.mu.Unlock()
			watch.seen = seen
		})
		if seen := progress[0]; watch.final && seen.Ready() && w.cloudInit != nil {
			followCloudInit(ctx, w.cloudInit, seen.Guest, func(status model.CloudInit) {
				watch.mu.Lock()
				defer watch.mu.Unlock()
				watch.cloudInit = status
			})
		}
		watch.mu.Lock()
		defer watch.mu.Unlock()
		watch.ended = true
	}()
	return watch
}

func (g *guestWatch) copyTo(step *Step, due bool) (changed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	awaited := due && g.final && !g.ended
	changed = step.Seen.Address != g.seen.Address || step.Seen.Guest.Lock != g.seen.Guest.Lock || step.Awaited != awaited ||
		step.CloudInit != g.cloudInit
	switch {
	case !g.timed:
	case awaited:
		step.Ended = time.Time{}
	case step.Awaited:
		step.Ended = time.Now()
	}
	step.Seen, step.CloudInit, step.Awaited = g.seen, g.cloudInit, awaited
	return changed
}

// missingAddresses warns about each guest that got no address in time.
func missingAddresses(steps []Step) (findings []model.Finding) {
	for _, step := range steps {
		if seen := step.Seen; step.State == Done && !step.inHealthCheck() && seen.Address.State != "" && !seen.Done && !seen.Ready() {
			finding := model.Finding{
				Code: "no-address", Severity: model.Warning, Address: step.Address,
				Message: step.Name + " has no address yet: " + seen.Why(),
			}.Advising(model.WhyNotUp(step.Name))
			finding.Fix += " To keep waiting, run `pvefleet wait " + step.Name + "`."
			findings = append(findings, finding)
		}
	}
	return findings
}
