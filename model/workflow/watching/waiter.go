package watching

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"pvefleet/model"
)

// How long to wait for a better address than a provisional one: while a guest boots, and if it has long had only IPv6.
const provisionalGrace, briefGrace = 20 * time.Second, 5 * time.Second

// ErrNoAnswerInTime is a timeout before the first guest list arrived.
var ErrNoAnswerInTime = model.Errorf(model.ErrTimedOut,
	"timed out before the cluster listed its guests: check the endpoint, or allow more time")

// Waiter waits until guests have usable addresses.
type Waiter struct{ cluster GuestReader }

// NewWaiter returns a waiter that reads cluster.
func NewWaiter(cluster GuestReader) *Waiter { return &Waiter{cluster: cluster} }

// Wait returns when every target is done, with their progress in the same order.
// A target that can never report an address is done immediately, without an error. When ctx
// expires, the error matches model.ErrTimedOut and lists the remaining targets with the reason.
// onChange, which may be nil, is called for each step of a target, never concurrently.
func (w *Waiter) Wait(ctx context.Context, targets []Target, onChange func(Progress)) ([]Progress, error) {
	asking, stop := context.WithCancel(ctx)
	run := &wait{cluster: w.cluster, onChange: onChange, answers: make(chan answer), states: make([]waitState, len(targets))}
	for i, target := range targets {
		run.states[i].Progress = Progress{Target: target, Address: model.Address{State: model.AddressNotAsked}}
		if address, never := neverReports(target.Declared); never {
			run.record(i, address, true)
		}
	}
	err := run.untilDone(asking)
	stop()
	run.questions.Wait()
	progress := make([]Progress, len(targets))
	for i, state := range run.states {
		progress[i] = state.Progress
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && run.listedAt.IsZero():
		err = ErrNoAnswerInTime
	case errors.Is(err, context.DeadlineExceeded):
		err = timedOut(progress, run.lastFailure)
	}
	return progress, err
}

func neverReports(declared *model.Spec) (model.Address, bool) {
	switch {
	case declared == nil:
		return model.Address{}, false
	case declared.Template:
		return model.Address{State: model.AddressStopped, Detail: "a template"}, true
	case !declared.Started:
		return model.Address{State: model.AddressStopped, Detail: "declared stopped"}, true
	}
	return model.Address{}, false
}

func timedOut(progress []Progress, lastFailure error) error {
	var lines []string
	for _, p := range progress {
		if !p.Done && !p.Ready() {
			lines = append(lines, fmt.Sprintf("  %s: %s", p.Label(), p.Why()))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	if lastFailure != nil {
		lines = append(lines, "  the last request failed: "+lastFailure.Error())
	}
	return model.Errorf(model.ErrTimedOut, "timed out waiting for an address:\n%s", strings.Join(lines, "\n"))
}

type waitState struct {
	Progress
	config           model.GuestConfig
	asking           bool
	provisionalSince time.Time
	// wasBlank is set once the guest has answered with no address.
	wasBlank bool
}

type answer struct {
	index int
	outcome
}

// wait is one call of Wait.
type wait struct {
	cluster     GuestReader
	onChange    func(Progress)
	states      []waitState
	answers     chan answer
	questions   sync.WaitGroup
	listedAt    time.Time
	lastFailure error
	// longRunning marks guests that were up long before the wait began, so they cannot be a newly created target.
	longRunning map[int]bool
}

func (w *wait) done() bool {
	return !slices.ContainsFunc(w.states, func(s waitState) bool { return !s.Done })
}

func (w *wait) untilDone(ctx context.Context) error {
	started := time.Now()
	tick := time.NewTimer(0)
	defer tick.Stop()
	for !w.done() {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case a := <-w.answers:
			err = w.accept(a)
		case <-tick.C:
			err = w.round(ctx)
			tick.Reset(min(followEvery/2+time.Since(started)/20, refreshEvery))
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		// Retry through an outage, but only if the cluster has responded before.
		if errors.Is(err, model.ErrUnauthorized) || w.listedAt.IsZero() {
			return err
		}
		w.lastFailure = err
	}
	return nil
}

// round queries every target that has no query in flight.
func (w *wait) round(ctx context.Context) error {
	if time.Since(w.listedAt) >= refreshWhileApplying {
		snapshot, err := w.cluster.Snapshot(ctx)
		if err != nil {
			return err
		}
		w.listedAt, w.lastFailure = time.Now(), nil
		w.locate(snapshot)
	}
	for i := range w.states {
		if state := &w.states[i]; !state.Done && !state.asking && state.Guest.VMID != 0 {
			w.ask(ctx, i)
		}
	}
	return nil
}

func (w *wait) locate(snapshot model.Snapshot) {
	if w.longRunning == nil {
		w.longRunning = map[int]bool{}
		for _, guest := range snapshot.Guests {
			w.longRunning[guest.VMID] = guest.Uptime > bootTime
		}
	}
	for i := range w.states {
		state := &w.states[i]
		if state.VMID == 0 {
			if named := w.namesakes(snapshot, state.Target); len(named) == 1 {
				state.VMID = named[0].VMID
			}
		}
		state.Guest, _ = snapshot.Guest(state.VMID)
		state.Name = cmp.Or(state.Name, state.Guest.Name)
		// A guest that exists is judged by its own settings, since a clone can inherit an agent.
		declaredWithoutAgent := state.Declared != nil && state.Declared.Kind == model.KindVM && !state.Declared.Agent
		if !state.Done && state.Guest.VMID == 0 && declaredWithoutAgent {
			w.record(i, model.Address{State: model.AddressAgentOff}, true)
		}
	}
}

func (w *wait) namesakes(snapshot model.Snapshot, target Target) (named []model.LiveGuest) {
	for _, guest := range snapshot.Guests {
		if target.Name == "" || !strings.EqualFold(guest.Name, target.Name) || w.longRunning[guest.VMID] {
			continue
		}
		if target.Declared == nil || target.Declared.CouldBe(guest) {
			named = append(named, guest)
		}
	}
	return named
}

func (w *wait) ask(ctx context.Context, index int) {
	state := &w.states[index]
	guest := state.Guest
	if guest.NodeDown || guest.Template {
		address, _ := model.EvidentAddress(guest, nil)
		w.record(index, address, guest.Template)
		return
	}
	v := visit{guest: guest, config: state.config, readConfig: state.config == nil || !guest.Running() || guest.Lock != "", readAddress: true}
	// The list lags a start by up to 10 s, and a query to a stopped guest fails quickly.
	v.guest.Status = "running"
	state.asking = true
	w.questions.Go(func() {
		select {
		case w.answers <- answer{index, v.run(ctx, w.cluster)}:
		case <-ctx.Done():
		}
	})
}

func (w *wait) accept(a answer) error {
	state := &w.states[a.index]
	state.asking, state.config = false, a.config
	if a.address.State == "" {
		if state.Address.State == model.AddressNotAsked && !errors.Is(a.err, context.DeadlineExceeded) {
			w.record(a.index, model.AskingFailed(a.err), false)
		}
		return a.err
	}
	done := settled(a.address)
	if a.address.State == model.AddressAgentOff && state.beingSetUp() {
		done = false
	}
	if a.address.Provisional {
		state.provisionalSince = cmp.Or(state.provisionalSince, time.Now())
		done = time.Since(state.provisionalSince) >= state.graceFor(a.address)
	} else if a.address.IP == "" {
		state.wasBlank, state.provisionalSince = true, time.Time{}
	}
	w.record(a.index, a.address, done)
	return nil
}

// graceFor does not rely on uptime alone: Windows setup takes minutes, with restarts that Proxmox does not see.
func (s waitState) graceFor(provisional model.Address) time.Duration {
	switch {
	case s.wasBlank || s.Guest.Uptime < followFor:
		return provisionalGrace
	case strings.Contains(provisional.IP, ":"):
		return briefGrace
	}
	return 0
}

// beingSetUp reports a clone that still has its template's settings.
func (s waitState) beingSetUp() bool {
	return s.Declared != nil && s.Declared.Agent && (s.Guest.Lock != "" || s.Guest.Status == "unknown")
}

func (w *wait) record(index int, address model.Address, done bool) {
	state := &w.states[index]
	changed := state.Address != address || state.Done != done
	state.Address, state.Done = address, done
	state.Differs = state.Declared != nil && address.DiffersFrom(*state.Declared)
	if changed && w.onChange != nil {
		w.onChange(state.Progress)
	}
}
