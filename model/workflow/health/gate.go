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
	"pvefleet/model/guestip"
	"pvefleet/model/wait"
	"pvefleet/model/workflow/watching"
)

const (
	firstPause, longestPause = 200 * time.Millisecond, 3 * time.Second
	// maxSettle is how long a guest with no address and no check must run to count as up.
	maxSettle = 30 * time.Second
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
	// Spec has the guest's planned settings. Its VMID must be known.
	Spec model.Spec
	// New is set on its first boot, when a cloud-init error means that it is not set up.
	New bool
	// NoAddressBefore is set if it reported no address before the apply either. A check then replaces the wait for one.
	NoAddressBefore bool
	// Bystander is passed on to the reports.
	Bystander bool
}

// Report is one guest's latest status. Its detail may quote output from the guest or the check.
type Report struct {
	Guest Guest
	model.Health
}

// Gate defines when a guest counts as up.
type Gate struct {
	Cluster Cluster
	// Wait is the timeout for one call of Pass.
	Wait time.Duration
	// Check runs the user's command once, with these variables. It may be nil.
	Check func(ctx context.Context, env []string) error
}

// Settle is how long a guest must run to count as up, if it can report nothing and there is no check.
func Settle(wait time.Duration) time.Duration { return min(maxSettle, wait/4) }

// Pass waits for the guests in parallel and returns the ones that are down. A guest that is still pending when
// ctx ends is neither up nor down. report is called for each change, never concurrently.
func (g Gate) Pass(ctx context.Context, guests []Guest, report func(Report)) (down []Report) {
	limited, cancel := context.WithTimeout(ctx, g.Wait)
	defer cancel()
	reader := watching.ShareListing(g.Cluster)
	var mu sync.Mutex
	var group sync.WaitGroup
	for _, guest := range guests {
		p := &guestWait{Gate: g, reader: reader, guest: guest, report: func(r Report) {
			mu.Lock()
			defer mu.Unlock()
			if report(r); r.State == model.HealthDown {
				down = append(down, r)
			}
		}}
		group.Go(func() {
			switch err := p.run(limited); {
			case err == nil:
				p.setState(model.HealthUp, p.passed)
			case ctx.Err() != nil:
			case limited.Err() != nil:
				p.setState(model.HealthDown, fmt.Sprintf("%s (waited %s)", p.blockedBy, g.Wait))
			default:
				p.setState(model.HealthDown, err.Error())
			}
		})
	}
	group.Wait()
	return down
}

// guestWait is the wait for one guest.
type guestWait struct {
	Gate
	reader watching.GuestReader
	report func(Report)
	guest  Guest
	last   model.Health
	live   model.LiveGuest
	ip     string
	// passed lists the stages that the guest has passed. blockedBy explains the current one, for the timeout message.
	passed, blockedBy string
}

func (p *guestWait) setState(state model.HealthState, detail string) {
	if next := (model.Health{Name: p.guest.Name, State: state, IP: p.ip, Detail: detail, Bystander: p.guest.Bystander}); next != p.last {
		p.last = next
		p.report(Report{p.guest, next})
	}
}

func appendStage(trail, next string) string {
	if trail == "" {
		return next
	}
	return trail + " → " + next
}

func (p *guestWait) await(what, blockedBy string) {
	p.blockedBy = blockedBy
	p.setState(model.HealthWaiting, appendStage(p.passed, "waiting for "+what))
}

func (p *guestWait) run(ctx context.Context) error {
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
		if !wait.For(ctx, pause) {
			return ctx.Err()
		}
	}
}

// readFailed records a failed read. Only a rejected login ends the wait, because repeating it can get this machine banned.
func (p *guestWait) readFailed(ctx context.Context, err error) (done bool, _ error) {
	if errors.Is(err, model.ErrUnauthorized) {
		return false, err
	}
	if ctx.Err() == nil {
		p.blockedBy = err.Error()
	}
	return false, nil
}

// address waits for the guest's IP address. It succeeds without one if the guest can never report it.
func (p *guestWait) address(ctx context.Context) error {
	guest := p.guest
	if guest.NoAddressBefore && p.Check != nil {
		return nil
	}
	p.await("its address", "the cluster does not list it")
	target := watching.Target{VMID: guest.Spec.VMID, Name: guest.Name, Declared: &guest.Spec}
	return retry(ctx, func() (bool, error) {
		progress, err := watching.NewWaiter(p.reader).Wait(ctx, []watching.Target{target}, nil)
		seen := progress[0]
		switch {
		case err != nil && !errors.Is(err, model.ErrTimedOut):
			return p.readFailed(ctx, err)
		case !seen.Done && !seen.Ready():
			if seen.Address.State != model.AddressNotAsked {
				p.blockedBy = "it has no address: " + seen.Why()
			}
			return false, nil
		case seen.Differs && p.Check == nil:
			p.blockedBy = fmt.Sprintf("it answers at %s, not at the declared %s", seen.Address.IP, guest.Spec.IP())
			return false, nil
		}
		p.live, p.ip, p.passed = seen.Guest, seen.Address.IP, seen.Address.IP
		return true, nil
	})
}

// running waits until a guest that reports no address has been running long enough.
func (p *guestWait) running(ctx context.Context) error {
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
			return p.readFailed(ctx, err)
		}
		if p.live, _ = snapshot.Guest(p.guest.Spec.VMID); !p.live.Running() {
			since, p.blockedBy = time.Time{}, "it is not running"
			return false, nil
		}
		since, p.blockedBy = cmp.Or(since, time.Now()), "it has not run for long enough"
		p.passed = "running"
		return time.Since(since) >= settle, nil
	})
}

func (p *guestWait) cloudInit(ctx context.Context) error {
	p.blockedBy = "its agent does not report whether cloud-init has finished"
	return retry(ctx, func() (bool, error) {
		status, err := p.Cluster.CloudInit(ctx, p.live)
		switch {
		case err != nil:
			return p.readFailed(ctx, err)
		case status.State == model.CloudInitRunning:
			p.await("cloud-init", "cloud-init has not finished")
			return false, nil
		case status.State == model.CloudInitFailed && p.guest.New:
			return false, errors.New("cloud-init failed: " + status.Detail)
		case status.State == model.CloudInitFailed:
			p.passed = appendStage(p.passed, "cloud-init done, with errors")
		case status.State == model.CloudInitDone:
			p.passed = appendStage(p.passed, "cloud-init done")
		}
		return true, nil
	})
}

func (p *guestWait) check(ctx context.Context) error {
	ip := p.ip
	if fixed, isFixed := guestip.Fixed(p.guest.Spec.IP()); ip == "" && isFixed {
		ip = fixed.Addr().String()
	}
	env := []string{
		"PVEFLEET_NAME=" + p.guest.Name, "PVEFLEET_IP=" + ip,
		"PVEFLEET_VMID=" + strconv.Itoa(p.guest.Spec.VMID), "PVEFLEET_NODE=" + p.live.Node,
	}
	p.await("the check", "the check has not finished")
	return retry(ctx, func() (bool, error) {
		switch err := p.Check(ctx, env); {
		case err == nil:
			p.passed = appendStage(p.passed, "check passed")
			return true, nil
		case ctx.Err() == nil:
			p.blockedBy = "the check fails: " + err.Error()
		}
		return false, nil
	})
}
