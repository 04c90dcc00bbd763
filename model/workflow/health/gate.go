// Package health waits until guests that were started are back in service.
package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
)

const (
	firstPause, longestPause = 200 * time.Millisecond, 3 * time.Second
	// longestSettle is how long a guest that can show nothing else must run.
	longestSettle = 30 * time.Second
)

// Cluster reads the guests.
type Cluster interface {
	watching.GuestReader
	CloudInit(ctx context.Context, guest model.LiveGuest) (model.CloudInit, error)
}

// Guest is a guest to wait for.
type Guest struct {
	// Address is its address in Terraform.
	Address, Name string
	// Spec is the guest as it is meant to be. Its VMID must be known.
	Spec model.Spec
	// New is set at its first boot, when an error of cloud-init means that it is not set up.
	New bool
	// Mute is set when it had no address to tell before the apply either. A check then stands in for one.
	Mute bool
	// Bystander is passed on to the reports.
	Bystander bool
}

// Report is the latest on one guest. Its detail may quote the guest or the check.
type Report struct {
	Guest Guest
	model.Health
}

// Gate holds what counts as up.
type Gate struct {
	Cluster Cluster
	// Wait bounds one call of Pass.
	Wait time.Duration
	// Check runs the user's command once, with these variables. It may be nil.
	Check func(ctx context.Context, env []string) error
}

// Settle is how long a guest must run to count as up, if it can report nothing and there is no check.
func Settle(wait time.Duration) time.Duration { return min(longestSettle, wait/4) }

// Pass waits for the guests side by side, and returns those that are down. One that was still awaited when
// ctx ended is neither up nor down. report is called for each change, and never concurrently.
func (g Gate) Pass(ctx context.Context, guests []Guest, report func(Report)) (down []Report) {
	limited, cancel := context.WithTimeout(ctx, g.Wait)
	defer cancel()
	reader := watching.ShareListing(g.Cluster)
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, guest := range guests {
		p := &passage{Gate: g, reader: reader, guest: guest, report: func(r Report) {
			mu.Lock()
			defer mu.Unlock()
			if report(r); r.State == model.HealthDown {
				down = append(down, r)
			}
		}}
		group.Go(func() {
			switch err := p.run(limited); {
			case err == nil:
				p.tell(model.HealthUp, p.shown)
			case ctx.Err() != nil:
			case limited.Err() != nil:
				p.tell(model.HealthDown, fmt.Sprintf("%s (waited %s)", p.obstacle, g.Wait))
			default:
				p.tell(model.HealthDown, err.Error())
			}
		})
	}
	group.Wait()
	return down
}

// passage is one guest's way through the gate.
type passage struct {
	Gate
	reader watching.GuestReader
	report func(Report)
	guest  Guest
	last   model.Health
	live   model.LiveGuest
	ip     string
	// shown tells what the guest has passed, and obstacle what it has not.
	shown, obstacle string
}

func (p *passage) tell(state model.HealthState, detail string) {
	if next := (model.Health{Name: p.guest.Name, State: state, IP: p.ip, Detail: detail, Bystander: p.guest.Bystander}); next != p.last {
		p.last = next
		p.report(Report{p.guest, next})
	}
}

func then(way, next string) string {
	if way == "" {
		return next
	}
	return way + " → " + next
}

func (p *passage) await(what, obstacle string) {
	p.obstacle = obstacle
	p.tell(model.HealthWaiting, then(p.shown, "waiting for "+what))
}

func (p *passage) run(ctx context.Context) error {
	if err := p.address(ctx); err != nil {
		return err
	}
	var err error
	switch {
	case p.ip == "":
		err = p.running(ctx)
	case p.live.Kind == model.KindVM:
		err = p.cloudInit(ctx)
	}
	if err != nil || p.Check == nil {
		return err
	}
	return p.check(ctx)
}

// retry calls try until it is done or fails, or ctx ends.
func retry(ctx context.Context, try func() (done bool, err error)) error {
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		if done, err := try(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// outage notes a reading that failed. Only a refused login ends the wait, as each one can get this machine banned.
func (p *passage) outage(ctx context.Context, err error) (done bool, _ error) {
	if errors.Is(err, model.ErrUnauthorized) {
		return false, err
	}
	if ctx.Err() == nil {
		p.obstacle = err.Error()
	}
	return false, nil
}

// address ends with no address for a guest that can never report one.
func (p *passage) address(ctx context.Context) error {
	guest := p.guest
	if guest.Mute && p.Check != nil {
		return nil
	}
	p.await("its address", "the cluster does not list it")
	target := watching.Target{VMID: guest.Spec.VMID, Name: guest.Name, Declared: &guest.Spec}
	return retry(ctx, func() (bool, error) {
		progress, err := watching.NewWaiter(p.reader).Wait(ctx, []watching.Target{target}, nil)
		seen := progress[0]
		switch {
		case err != nil && !errors.Is(err, model.ErrTimedOut):
			return p.outage(ctx, err)
		case !seen.Done && !seen.Ready():
			if seen.Address.State != model.AddressNotAsked {
				p.obstacle = "it has no address: " + seen.Why()
			}
			return false, nil
		case seen.Differs && p.Check == nil:
			p.obstacle = fmt.Sprintf("it answers at %s, not at the declared %s", seen.Address.IP, guest.Spec.IP())
			return false, nil
		}
		p.live, p.ip, p.shown = seen.Guest, seen.Address.IP, seen.Address.IP
		return true, nil
	})
}

// running is all that the cluster can tell of a guest that reports nothing.
func (p *passage) running(ctx context.Context) error {
	settle, what := Settle(p.Wait), "it to run"
	if p.Check != nil {
		settle = 0
	} else {
		what += " for " + settle.Round(time.Millisecond).String()
	}
	p.await(what, "it is not running")
	var since time.Time
	return retry(ctx, func() (bool, error) {
		snapshot, err := p.reader.Snapshot(ctx)
		if err != nil {
			return p.outage(ctx, err)
		}
		if p.live, _ = snapshot.Guest(p.guest.Spec.VMID); !p.live.Running() {
			since, p.obstacle = time.Time{}, "it is not running"
			return false, nil
		}
		since, p.obstacle = cmp.Or(since, time.Now()), "it has not run for long enough"
		p.shown = "running"
		return time.Since(since) >= settle, nil
	})
}

func (p *passage) cloudInit(ctx context.Context) error {
	p.obstacle = "its agent does not tell whether cloud-init has finished"
	return retry(ctx, func() (bool, error) {
		status, err := p.Cluster.CloudInit(ctx, p.live)
		switch {
		case err != nil:
			return p.outage(ctx, err)
		case status.State == model.CloudInitRunning:
			p.await("cloud-init", "cloud-init has not finished")
			return false, nil
		case status.State == model.CloudInitFailed && p.guest.New:
			return false, errors.New("cloud-init failed: " + status.Detail)
		case status.State == model.CloudInitFailed:
			p.shown = then(p.shown, "cloud-init done, with errors")
		case status.State == model.CloudInitDone:
			p.shown = then(p.shown, "cloud-init done")
		}
		return true, nil
	})
}

func (p *passage) check(ctx context.Context) error {
	ip := p.ip
	if fixed, isFixed := model.FixedAddress(p.guest.Spec.IP()); ip == "" && isFixed {
		ip = fixed.Addr().String()
	}
	env := []string{
		"PVEFLEET_NAME=" + p.guest.Name, "PVEFLEET_IP=" + ip,
		"PVEFLEET_VMID=" + strconv.Itoa(p.guest.Spec.VMID), "PVEFLEET_NODE=" + p.live.Node,
	}
	p.await("the check", "the check has not ended")
	return retry(ctx, func() (bool, error) {
		switch err := p.Check(ctx, env); {
		case err == nil:
			p.shown = then(p.shown, "check passed")
			return true, nil
		case ctx.Err() == nil:
			p.obstacle = "the check fails: " + err.Error()
		}
		return false, nil
	})
}
