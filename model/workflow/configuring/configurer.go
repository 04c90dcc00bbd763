// Package configuring runs a root's Ansible playbooks on its guests, once they are reachable.
package configuring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/paths"
	"pvefleet/model/workflow/watching"
)

// DefaultTimeout gives a new guest time to boot and install its agent.
const DefaultTimeout = 10 * time.Minute

// Invocation is one call of ansible-playbook.
type Invocation struct {
	// Dir is where Ansible starts, and Playbook an absolute path.
	Dir, Playbook string
	// Inventory is the content of a YAML inventory.
	Inventory string
	Arguments []string
}

// Ansible is the user's ansible-playbook.
type Ansible interface {
	// Hosts returns the hosts that an invocation would run on, if Ansible can tell beforehand.
	Hosts(ctx context.Context, invocation Invocation) (hosts []string, known bool)
	Play(ctx context.Context, invocation Invocation, stdin io.Reader, onLine func(string)) error
}

// Configurer runs the playbooks of one root.
type Configurer struct {
	Root      string
	Directory interface {
		Census(ctx context.Context) (*watching.Census, error)
	}
	Waiter interface {
		Wait(ctx context.Context, targets []watching.Target, onChange func(watching.Progress)) ([]watching.Progress, error)
	}
	Ansible Ansible
	// Knock probes a guest's SSH server once, and returns why it did not respond.
	Knock func(ctx context.Context, user, ip string) (silence string, err error)
}

// Request says what to run.
type Request struct {
	// Playbook may be empty where there is a site.yml, or only one playbook.
	Playbook string
	// Limit is an Ansible host pattern. Arguments are passed on unchanged.
	Limit     string
	Arguments []string
	// Everyone adds unmanaged guests, which "hosts: all" must not reach by default.
	Everyone bool
	// Timeout bounds the wait. NoWait runs on the guests that have an address now.
	Timeout time.Duration
	NoWait  bool
}

// Step is one host's progress towards accepting SSH.
type Step struct {
	Host, IP string
	// Waiting describes the wait, and is empty once the host is ready.
	Waiting string
}

func (s Step) String() string {
	if s.Waiting == "" {
		return "ready at " + s.IP
	}
	return s.Waiting
}

// Run is a playbook that is ready to run.
type Run struct {
	// Playbook is as the user would name it.
	Playbook string
	// LeftOut says why each other running guest is not in the inventory.
	LeftOut    []string
	invocation Invocation
}

// Prepare waits until each guest that the playbook runs on has an address and answers SSH.
// onStep is never called concurrently.
func (c Configurer) Prepare(ctx context.Context, request Request, onStep func(Step)) (*Run, error) {
	playbook, err := findPlaybook(c.Root, request.Playbook)
	if err != nil {
		return nil, err
	}
	path := paths.In(c.Root, playbook)
	run := &Run{Playbook: playbook, invocation: Invocation{Dir: workingDirectory(path), Playbook: path, Arguments: request.Arguments}}
	if request.Limit != "" {
		run.invocation.Arguments = append([]string{"--limit=" + request.Limit}, request.Arguments...)
	}
	overview, err := c.listGuests(ctx)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(overview.Written.RootErr, overview.Written.StateErr); err != nil && !request.Everyone {
		return nil, fmt.Errorf("cannot tell which guests belong to this root: %w", err)
	}
	hosts, err := c.hostsOf(ctx, run, overview, request.Everyone)
	if err != nil {
		return nil, err
	}
	if !request.NoWait {
		waiting, stop := context.WithTimeout(ctx, request.Timeout)
		defer stop()
		if err := c.waitFor(waiting, overview, hosts, onStep); err != nil {
			return nil, err
		}
	}
	inventory := overview.Inventory(!request.Everyone)
	run.LeftOut = inventory.Skipped
	run.invocation.Inventory, err = inventory.YAML()
	return run, err
}

// listGuests fills in missing names from the root, since the cluster briefly lists a new guest without one.
func (c Configurer) listGuests(ctx context.Context) (*watching.Census, error) {
	overview, err := c.Directory.Census(ctx)
	if err != nil {
		return nil, err
	}
	for _, member := range overview.Members {
		if member.Live.Name == "" {
			member.Live.Name = member.Name()
		}
	}
	if overview.Addresses == nil {
		overview.Addresses = map[int]model.Address{}
	}
	return overview, nil
}

// hostsOf asks Ansible which guests the playbook and its limit select, to wait for only those.
func (c Configurer) hostsOf(ctx context.Context, run *Run, overview *watching.Census, everyone bool) ([]watching.Host, error) {
	// A guest that is still booting must be listed too. Listing hosts connects to none of them.
	expected := *overview
	expected.Addresses = maps.Clone(overview.Addresses)
	for _, member := range overview.Members {
		if member.Live.Running() || member.Declared != nil && member.Declared.Started {
			expected.Addresses[member.VMID()] = model.Address{State: model.AddressOK, IP: "pending.invalid"}
		}
	}
	inventory := expected.Inventory(!everyone)
	if len(inventory.Hosts) == 0 {
		return nil, errors.New("the cluster shows no running guest of this root: " +
			"apply first, run pvefleet status to check what the credentials can see, or pass --all to include unmanaged guests")
	}
	invocation := run.invocation
	var err error
	if invocation.Inventory, err = inventory.YAML(); err != nil {
		return nil, err
	}
	names, known := c.Ansible.Hosts(ctx, invocation)
	switch {
	case !known:
		return inventory.Hosts, ctx.Err()
	case len(names) == 0:
		return nil, fmt.Errorf("%s would run on no host: check its hosts, any --limit, and that new guests are applied; "+
			"the inventory's groups are %s",
			run.Playbook, strings.Join(slices.Sorted(maps.Keys(inventory.Groups)), ", "))
	}
	return slices.DeleteFunc(inventory.Hosts, func(host watching.Host) bool { return !slices.Contains(names, host.Name) }), nil
}
