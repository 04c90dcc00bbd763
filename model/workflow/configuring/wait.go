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
	"pvefleet/model/workflow/watching"
)

const (
	knockEvery = 2 * time.Second
	// Each knock is a process.
	knocksAtOnce = 16
	leaveOut     = "To go on without a guest, leave it out with --limit."
)

// waitFor waits for the hosts' addresses, which it notes in the census, and then for their SSH servers.
func (c Configurer) waitFor(ctx context.Context, census *watching.Census, hosts []watching.Host, onStep func(Step)) error {
	members := map[int]model.Member{}
	for _, member := range census.Members {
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
		return fmt.Errorf("%w\n%s", err, leaveOut)
	} else if err != nil {
		return err
	}
	var toKnock []watching.Host
	var problems []error
	for i, host := range hosts {
		// The guest may have started since the census.
		members[host.VMID].Live.Status = progress[i].Guest.Status
		census.Addresses[host.VMID] = progress[i].Address
		config := census.Configs[host.VMID]
		host.IP, _, err = watching.Reach(members[host.VMID], config, progress[i].Address)
		switch {
		case err != nil:
			problems = append(problems, err)
		case config.RunsWindows():
			// Ansible mostly reaches Windows by WinRM.
			onStep(Step{Host: host.Name, IP: host.IP})
		default:
			toKnock = append(toKnock, host)
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("%w\n%s", errors.Join(problems...), leaveOut)
	}
	return c.waitForSSH(ctx, toKnock, onStep)
}

func (c Configurer) waitForSSH(ctx context.Context, hosts []watching.Host, onStep func(Step)) error {
	silences := map[string]string{}
	for _, host := range hosts {
		onStep(Step{host.Name, host.IP, "waiting for SSH"})
	}
	for {
		answers := c.knockOn(ctx, hosts)
		var silent []watching.Host
		for i, host := range hosts {
			switch answer := answers[i]; {
			case answer.err != nil && ctx.Err() == nil:
				return answer.err
			case answer.err != nil:
				silent = append(silent, host)
			case answer.silence == "":
				onStep(Step{Host: host.Name, IP: host.IP})
			default:
				if silent = append(silent, host); silences[host.Name] != answer.silence {
					silences[host.Name] = answer.silence
					onStep(Step{host.Name, host.IP, "waiting for SSH: " + answer.silence})
				}
			}
		}
		if hosts = silent; len(hosts) == 0 {
			return nil
		}
		select {
		case <-time.After(knockEvery):
		case <-ctx.Done():
			return sshTimedOut(ctx.Err(), hosts, silences)
		}
	}
}

type answer struct {
	silence string
	err     error
}

func (c Configurer) knockOn(ctx context.Context, hosts []watching.Host) []answer {
	answers := make([]answer, len(hosts))
	slots := make(chan struct{}, knocksAtOnce)
	var knocks sync.WaitGroup
	for i, host := range hosts {
		slots <- struct{}{}
		knocks.Go(func() {
			answers[i].silence, answers[i].err = c.Knock(ctx, host.User, host.IP)
			<-slots
		})
	}
	knocks.Wait()
	return answers
}

func sshTimedOut(cause error, hosts []watching.Host, silences map[string]string) error {
	if !errors.Is(cause, context.DeadlineExceeded) {
		return cause
	}
	lines := []string{"timed out waiting for SSH:"}
	for _, host := range hosts {
		lines = append(lines, fmt.Sprintf("  %s (%s): %s", host.Name, host.IP, cmp.Or(silences[host.Name], "no answer")))
	}
	return model.Errorf(model.ErrTimedOut, "%s\n%s If Ansible gets there another way than ssh does, pass --no-wait.", strings.Join(lines, "\n"), leaveOut)
}
