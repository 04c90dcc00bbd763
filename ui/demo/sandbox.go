// Package demo puts the simulated cluster, the stand-in provider and the starter root together,
// for the demo command and the end-to-end tests.
package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner"
	"pvefleet/tfrunner/standin"
	"pvefleet/tfrunner/starter"
)

const (
	// stopTimeout is how long Terraform gets to shut down.
	stopTimeout = 30 * time.Second
	// longestSocketFolder leaves room for a plugin's socket name. The full path is limited to about 100 bytes.
	longestSocketFolder = 80
)

// foreignSettings are the prefixes of variables that could point at the user's own cluster, state or plugins.
var foreignSettings = []string{"PROXMOX_VE_", "PM_", "TF_", "XDG_", "AWS_", "SSH_AUTH_SOCK", "PVEFLEET_"}

// Options configures a sandbox.
type Options struct {
	Cluster sim.Options
	// Root adjusts the root's settings before they are written. The defaults are the demo's fleet.
	Root func(*starter.Options)
	// Executable is pvefleet, which also acts as the provider and as ssh.
	Executable string
	// Terraform is the path of the CLI.
	Terraform string
	// RealProvider lets Terraform install bpg/proxmox, using the user's CLI configuration.
	RealProvider bool
}

// Sandbox is a simulated cluster, a root for it, and an environment that reaches nothing else.
type Sandbox struct {
	Cluster *sim.Cluster
	// Root is the Terraform root, and Home the private home directory.
	Root, Home string
	// Env is the whole environment for programs that run in the sandbox.
	Env []string

	dir, terraform string
}

// NewSandbox starts a cluster and writes everything else into dir, which Close removes. Nothing is applied yet.
func NewSandbox(dir string, options Options) (*Sandbox, error) {
	cluster, err := sim.Start(options.Cluster)
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Cluster: cluster, Root: filepath.Join(dir, "shop"), Home: filepath.Join(dir, "home"), dir: dir, terraform: options.Terraform}
	if err := errors.Join(s.prepareEnvironment(dir, options), s.writeRoot(options.Root)); err != nil {
		return nil, errors.Join(fmt.Errorf("set up the sandbox in %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Sandbox) prepareEnvironment(dir string, options Options) error {
	bin, temporary := filepath.Join(dir, "bin"), filepath.Join(dir, "tmp")
	err := errors.Join(
		os.MkdirAll(s.Home, 0o700), os.Mkdir(temporary, 0o700), os.Mkdir(bin, 0o700),
		// The guests' addresses are invented, and may belong to real machines on this network.
		os.Symlink(options.Executable, filepath.Join(bin, sshName)),
	)
	if err != nil {
		return err
	}
	cliConfig := usersCLIConfig()
	if !options.RealProvider {
		cliConfig, err = standin.Install(filepath.Join(dir, "mirror"), options.Executable)
	}
	s.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(foreignSettings, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	s.Env = append(s.Env,
		"HOME="+s.Home, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"),
		"XDG_STATE_HOME="+s.stateHome(), "PVEFLEET_TERRAFORM="+options.Terraform, "TF_CLI_CONFIG_FILE="+cliConfig,
		"CHECKPOINT_DISABLE=1", "AWS_EC2_METADATA_DISABLED=true",
	)
	if len(temporary) <= longestSocketFolder {
		s.Env = append(s.Env, "TMPDIR="+temporary)
	}
	return err
}

func (s *Sandbox) stateHome() string { return filepath.Join(s.Home, "state") }

// usersCLIConfig finds the file that Terraform would no longer see from the private home.
func usersCLIConfig() string {
	if named := os.Getenv("TF_CLI_CONFIG_FILE"); named != "" {
		absolute, _ := filepath.Abs(named)
		return absolute
	}
	for _, name := range []string{".terraformrc", ".tofurc"} {
		file := filepath.Join(os.Getenv("HOME"), name)
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}

func (s *Sandbox) writeRoot(adjust func(*starter.Options)) error {
	settings := shop()
	settings.Endpoint, settings.Token, settings.Insecure = s.Cluster.Endpoint(), sim.Token, true
	settings.SSH = &starter.SSH{KeyFile: filepath.Join(s.Home, "node-key"), Nodes: map[string]starter.HostPort{}}
	for node, port := range s.Cluster.SSHPorts() {
		settings.SSH.Nodes[node] = starter.HostPort{Host: "127.0.0.1", Port: port}
	}
	if err := os.WriteFile(settings.SSH.KeyFile, s.Cluster.SSHPrivateKey(), 0o600); err != nil {
		return err
	}
	if adjust != nil {
		adjust(&settings)
	}
	return starter.Write(s.Root, settings)
}

// Apply initializes the root and creates its guests.
func (s *Sandbox) Apply(ctx context.Context) error {
	for _, args := range [][]string{{"init", "-no-color"}, {"apply", "-no-color", "-auto-approve"}} {
		var problems strings.Builder
		cmd := exec.CommandContext(ctx, s.terraform, args...)
		cmd.Dir, cmd.Env, cmd.Stderr = s.Root, s.Env, &problems
		cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, stopTimeout
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s %s on the simulated cluster: %w\n%s", filepath.Base(s.terraform), args[0], err, &problems)
		}
	}
	return nil
}

// Close ends any plan or apply that still runs in the sandbox, stops the cluster, and removes the folder.
func (s *Sandbox) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	// Stop the cluster first, so that Terraform has nothing left to wait for.
	s.Cluster.Close()
	return errors.Join(tfrunner.StopAll(ctx, s.stateHome()), os.RemoveAll(s.dir))
}
