package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"pvefleet/proxmox/sim"
)

// MaxGuests is the limit for --guests.
const MaxGuests = 50_000

// lifelike slows the cluster just enough to watch a guest come up.
var lifelike = sim.Faults{
	Latency:   5 * time.Millisecond,
	CloneTime: 3 * time.Second, TaskTime: 700 * time.Millisecond,
	AgentSilentFor: 4 * time.Second, LinkLocalFor: 3 * time.Second, CloudInitFor: 9 * time.Second,
}

// Demo is a sandbox with its fleet applied, ready for a person to try.
type Demo struct {
	*Sandbox
	realProvider bool
}

// Open builds the demo in a temporary folder, with extraGuests additional unmanaged guests.
// It replaces this process's environment with the sandbox's. The caller must Close it.
func Open(ctx context.Context, terraform string, extraGuests int, realProvider bool) (*Demo, error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, which also acts as the provider: %w", err)
	}
	dir, err := os.MkdirTemp("", "pvefleet-demo-")
	if err != nil {
		return nil, fmt.Errorf("create a folder for the demo (set TMPDIR to choose where): %w", err)
	}
	sandbox, err := NewSandbox(dir, Options{
		Cluster: sim.Options{Guests: extraGuests}, Executable: executable, Terraform: terraform, RealProvider: realProvider,
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	if err = sandbox.Apply(ctx); err == nil {
		err = sandbox.enter()
	}
	if err != nil {
		return nil, errors.Join(err, sandbox.Close())
	}
	// Add the guests again, which gives them weeks of uptime.
	sandbox.Cluster.Add(sandbox.Cluster.Guests()...)
	sandbox.Cluster.Add(neighbours()...)
	sandbox.Cluster.SetFaults(lifelike)
	return &Demo{Sandbox: sandbox, realProvider: realProvider}, nil
}

func (s *Sandbox) enter() error {
	os.Clearenv()
	for _, variable := range s.Env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set %s: %w", name, err)
		}
	}
	return nil
}

// Badge returns the header's label for what is simulated.
func (d *Demo) Badge() string {
	if d.realProvider {
		return "simulated cluster"
	}
	return "simulated"
}

// Welcome says what is simulated, and gives the short form of the tour in docs/demo.md.
func (d *Demo) Welcome() string {
	simulated := "The cluster and provider are simulated. Terraform and its files are real."
	if d.realProvider {
		simulated = "The cluster is simulated. Terraform, its files and the provider are real."
	}
	return simulated + `
Nothing here can reach a real guest. Everything is deleted when you quit.

The tour. On the Fleet tab, select the guest with ↑ ↓, then press:

  1 Edit     db-01   e, move to memory, type 16G, enter, y
  2 Add      web-02  c to copy it, enter, y
  3 Apply            p to plan, a, y, and watch the addresses arrive
  4 Palette  web-01  : lists every action. Type reboot, enter, y, then esc
  5 Destroy  db-01   d, y, p, a, type db-01, enter. It is backed up first
  6 Restore          ctrl+g, enter, y brings db-01 back
  7 Roll     web-01  space three times, R, a, type 3, enter
                     The web servers are replaced one at a time

After an apply, enter returns to Fleet. esc goes back, and clears marks.
To see this page again, press : and type tour.
The root is in ` + d.Root + `
Press esc to begin.`
}
