package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pvefleet/proxmox/sim"
	"pvefleet/tfrunner/starter"
	"pvefleet/ui/demo"
)

// patience bounds every wait. It is long, so that a busy machine fails no test.
const patience = 3 * time.Minute

// lab is one test's own cluster, root and home directory.
type lab struct {
	t       testing.TB
	cluster *sim.Cluster
	// dir is the Terraform root.
	dir, home string
	// env is the whole environment of the programs that the lab runs. A later entry wins.
	env []string
	// flags are given to every run of pvefleet.
	flags []string
}

type labSetup struct {
	demo.Options
	empty bool
}

type labOption func(*labSetup)

// unapplied leaves the root as init wrote it: not initialized, and with none of its guests on the cluster.
func unapplied(s *labSetup) { s.empty = true }

// withRoot adjusts the root's settings, and leaves it unapplied.
func withRoot(adjust func(*starter.Options)) labOption {
	return func(s *labSetup) { s.Root, s.empty = adjust, true }
}

// withUnmanaged sets the number of unmanaged guests, which is otherwise 4.
func withUnmanaged(count int) labOption {
	return func(s *labSetup) { s.Cluster.Guests = count }
}

func sandboxOptions() demo.Options {
	return demo.Options{Executable: binary, Terraform: terraformCLI, RealProvider: realProvider}
}

// appliedFleet is applied once. Labs copy it, which is far quicker than applying.
var appliedFleet = sync.OnceValues(func() (*demo.Sandbox, error) {
	sandbox, err := demo.NewSandbox(filepath.Join(scratch, "fleet"), sandboxOptions())
	if err != nil {
		return nil, err
	}
	defer sandbox.Cluster.Close()
	return sandbox, sandbox.Apply(context.Background())
})

// newLab returns the demo's fleet, applied: the VMs web-01 (101), web-02 (102) and db-01 (121), the
// container proxy-01 (205) and the template 9000, beside the unmanaged legacy-01 to legacy-04 (500 to 503).
func newLab(t testing.TB, options ...labOption) *lab {
	t.Helper()
	setup := labSetup{Options: sandboxOptions()}
	setup.Cluster.Guests = 4
	for _, option := range options {
		option(&setup)
	}
	// The path of t.TempDir is too long for the plugins' sockets.
	dir, err := os.MkdirTemp(scratch, "")
	must(t, err)
	sandbox, err := demo.NewSandbox(dir, setup.Options)
	must(t, err)
	t.Cleanup(func() { must(t, sandbox.Close()) })
	l := &lab{t: t, cluster: sandbox.Cluster, dir: sandbox.Root, home: sandbox.Home, env: sandbox.Env}
	if !setup.empty {
		l.copyAppliedFleet()
	}
	return l
}

func (l *lab) copyAppliedFleet() {
	l.t.Helper()
	fleet, err := appliedFleet()
	must(l.t, err)
	l.cluster.CopyFrom(fleet.Cluster)
	must(l.t, os.CopyFS(l.path(".terraform"), os.DirFS(filepath.Join(fleet.Root, ".terraform"))))
	for _, name := range []string{".terraform.lock.hcl", "terraform.tfstate"} {
		content, err := os.ReadFile(filepath.Join(fleet.Root, name))
		must(l.t, err)
		l.write(name, string(content))
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command prepares pvefleet in the root, for a test that starts it itself. It is killed when the test ends.
func (l *lab) command(args ...string) *exec.Cmd {
	return l.program(binary, slices.Concat(l.flags, args)...)
}

func (l *lab) program(path string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(l.t.Context(), patience)
	l.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = l.dir, l.env, 10*time.Second
	return cmd
}

// run runs pvefleet in the root, to its end.
func (l *lab) run(args ...string) result {
	l.t.Helper()
	return l.finish(l.command(args...))
}

// terraform runs the CLI in the root, with no colour, to its end.
func (l *lab) terraform(args ...string) result {
	l.t.Helper()
	cmd := l.program(terraformCLI, args...)
	cmd.Env = append([]string{"TF_CLI_ARGS=-no-color", "TF_INPUT=0"}, l.env...)
	return l.finish(cmd)
}

// finish runs a prepared command and collects what it prints.
func (l *lab) finish(cmd *exec.Cmd) result {
	l.t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		l.t.Fatalf("%s: %v", cmd, err)
	}
	return result{t: l.t, line: cmd.String(), stdout: stdout.String(), stderr: stderr.String(), status: cmd.ProcessState.ExitCode()}
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

func (l *lab) read(name string) string {
	l.t.Helper()
	content, err := os.ReadFile(l.path(name))
	must(l.t, err)
	return string(content)
}

func (l *lab) write(name, content string) {
	l.t.Helper()
	must(l.t, os.WriteFile(l.path(name), []byte(content), 0o600))
}

// replace edits a file of the root by hand, at the first place that has the old text.
func (l *lab) replace(name, old, replacement string) {
	l.t.Helper()
	before, after, found := strings.Cut(l.read(name), old)
	if !found {
		l.t.Fatalf("%s does not hold %q:\n%s", name, old, before)
	}
	l.write(name, before+replacement+after)
}

// guest returns a guest that the cluster must have.
func (l *lab) guest(vmid int) sim.Guest {
	l.t.Helper()
	guest, found := l.cluster.Guest(vmid)
	if !found {
		l.t.Fatalf("the cluster has no guest %d", vmid)
	}
	return guest
}

// eventually waits until the condition is true.
func (l *lab) eventually(what string, condition func() bool) {
	l.t.Helper()
	tick, deadline := time.Tick(20*time.Millisecond), time.After(patience)
	for !condition() {
		select {
		case <-tick:
		case <-deadline:
			l.t.Fatalf("waited in vain until %s", what)
		}
	}
}

// result is what a program printed, and how it ended.
type result struct {
	t                    testing.TB
	line, stdout, stderr string
	status               int
}

func (r result) output() string { return r.stdout + r.stderr }

func (r result) ok() result {
	r.t.Helper()
	return r.exits(0)
}

func (r result) exits(status int) result {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: exit status %d, want %d\n%s", r.line, r.status, status, r.output())
	}
	return r
}

// says checks that each text is in the output, however its lines are wrapped or aligned.
func (r result) says(texts ...string) result {
	r.t.Helper()
	flatten := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, text := range texts {
		if !strings.Contains(flatten(r.output()), flatten(text)) {
			r.t.Errorf("%s: the output lacks %q\n%s", r.line, text, r.output())
		}
	}
	return r
}

// decode reads the one JSON document on stdout.
func decode[Document any](r result) Document {
	r.t.Helper()
	var document Document
	if err := json.Unmarshal([]byte(r.stdout), &document); err != nil {
		r.t.Fatalf("%s: stdout is not one JSON document: %v\n%s", r.line, err, r.output())
	}
	return document
}
