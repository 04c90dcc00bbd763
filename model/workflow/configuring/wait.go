package configuring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"pvefleet/model"
	"pvefleet/model/wait"
	"pvefleet/model/workflow/watching"
)

const (
	probeInterval = 2 * time.Second
	// Each probe starts a process.
	maxProbes = 16
	limitHint = "To continue without a guest, exclude it with --limit."
)

// waitFor waits for the hosts' addresses, records them, and then waits for the SSH servers.
func (c Configurer) waitFor(ctx context.Context, overview *watching.Census, hosts []watching.Host, onStep func(Step)) error {
	members := map[int]model.Member{}
	for _, member := range overview.Members {
		members[member.VMID()] = member
	}
	targets := make([]watching.Target, len(hosts))
	for i, host := range hosts {
		targets[i] = watching.Target{VMID: host.VMID, Name: host.Name}
		if declared := members[host.VMID].Declared; declared != nil && declared.Started {
			targets[i].Declared = &declared.Spec
		}
	}
	progress, err := c.Waiter.Wait(ctx, targets, func(p watching.Progress) {
		if !p.Done {
			onStep(Step{Host: p.Name, Waiting: "waiting for an address: " + p.Why()})
		}
	})
	if errors.Is(err, model.ErrTimedOut) {
		return fmt.Errorf("%w\n%s", err, limitHint)
	} else if err != nil {
		return err
	}
	var toProbe []watching.Host
	var problems []error
	for i, host := range hosts {
		// The guest may have started since it was listed.
		members[host.VMID].Live.Status = progress[i].Guest.Status
		overview.Addresses[host.VMID] = progress[i].Address
		config := overview.Configs[host.VMID]
		host.IP, _, err = watching.Reach(members[host.VMID], config, progress[i].Address)
		switch {
		case err != nil:
			problems = append(problems, err)
		case config.RunsWindows():
			// Ansible mostly reaches Windows by WinRM.
			onStep(Step{Host: host.Name, IP: host.IP})
		default:
			toProbe = append(toProbe, host)
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("%w\n%s", errors.Join(problems...), limitHint)
	}
	return c.waitForSSH(ctx, toProbe, onStep)
}

func (c Configurer) waitForSSH(ctx context.Context, hosts []watching.Host, onStep func(Step)) error {
	failures := map[string]string{}
	for _, host := range hosts {
		onStep(Step{host.Name, host.IP, "waiting for SSH"})
	}
	for {
		answers := c.probeSSH(ctx, hosts)
		var silent []watching.Host
		for i, host := range hosts {
			switch result := answers[i]; {
			case result.err != nil && ctx.Err() == nil:
				return result.err
			case result.err != nil:
				silent = append(silent, host)
			case result.silence == "":
				onStep(Step{Host: host.Name, IP: host.IP})
			default:
				if silent = append(silent, host); failures[host.Name] != result.silence {
					failures[host.Name] = result.silence
					onStep(Step{host.Name, host.IP, "waiting for SSH: " + result.silence})
				}
			}
		}
		if hosts = silent; len(hosts) == 0 {
			return nil
		}
		if !wait.For(ctx, probeInterval) {
			return sshTimedOut(ctx.Err(), hosts, failures)
		}
	}
}

type probeResult struct {
	silence string
	err     error
}

func (c Configurer) probeSSH(ctx context.Context, hosts []watching.Host) []probeResult {
	answers := make([]probeResult, len(hosts))
	slots := make(chan struct{}, maxProbes)
	var probes sync.WaitGroup
	for i, host := range hosts {
		slots <- struct{}{}
		probes.Go(func() {
			answers[i].silence, answers[i].err = c.Knock(ctx, host.User, host.IP)
			<-slots
		})
	}
	probes.Wait()
	return answers
}

func sshTimedOut(cause error, hosts []watching.Host, failures map[string]string) error {
	if !errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	lines := []string{"timed out waiting for SSH:"}
	for _, host := range hosts {
		lines = append(lines, fmt.Sprintf("  %s (%s): %s", host.Name, host.IP, cmp.Or(failures[host.Name], "no answer")))
	}
	return model.Errorf(model.ErrTimedOut,
		"%s\n%s If Ansible connects differently from ssh, pass --no-wait.", strings.Join(lines, "\n"), limitHint)
}
