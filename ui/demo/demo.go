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

// Welcome says what is simulated, and suggests things to try.
func (d *Demo) Welcome() string {
	simulated := "The cluster and provider are simulated. Terraform and its files are real."
	if d.realProvider {
		simulated = "The cluster is simulated. Terraform, its files and the provider are real."
	}
	return simulated + `
Nothing here can reach a real guest, and it is all deleted when you quit.

Things to try, on the Fleet tab:

  Restart   Press e on db-01 and raise its memory. The form warns you.
  Recreate  Press e on proxy-01 and change its node_name. A container cannot
            migrate, so the plan shows the disk that would be lost.
  Grow      Press c on web-02 to copy it, and watch the new VM come up.
  Roll      Mark web-01 and web-02 with space and press R to recreate them.
            The apply takes one down at a time, and waits until it is back.
  Restore   Destroy db-01 with d, p and a. Then ctrl+g gets it back.
  Adopt     Press A on the unmanaged old-shop to bring it under Terraform.
  Console   Press t on web-01 to log in. W on wiki says why it is not up.

After an edit, p plans it and u takes it back. : searches every action.
The root is in ` + d.Root + `
Press esc to begin.`
}
