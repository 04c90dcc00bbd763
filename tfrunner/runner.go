// Package tfrunner runs Terraform or OpenTofu. Every command that takes the state
// lock runs in a detached child of this binary, so that it outlives the console.
package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/terraform-exec/tfexec"

	"pvefleet/model"
	"pvefleet/model/paths"
	"pvefleet/model/redact"
	"pvefleet/model/tfstate"
)

// Options configures Terraform for one root.
type Options struct {
	Dir string
	// CLI is the program that the user named, if any. See Find.
	CLI       string
	WantsTofu bool
	// Required lists the root's required_version constraints. They select the CLI when the user named none.
	Required []string
	// VarFiles and BackendConfig are as Terraform takes them.
	VarFiles, BackendConfig []string
	// Parallelism is 0 to use the value in TF_CLI_ARGS, or else Terraform's default.
	Parallelism int
	Backend     model.Backend
	Redactor    *redact.Redactor
	// Environ returns Terraform's environment. It defaults to this process's.
	Environ func() []string
}

// Runner runs Terraform in one root. It is safe for concurrent use.
type Runner struct {
	options Options
	// backendChecked is set once init has accepted the --backend-config values.
	backendChecked atomic.Bool
	// planned is the CLI that made the last plan.
	planned atomic.Pointer[release]
}

// New returns a Runner. The CLI is looked up when it is first needed.
func New(options Options) *Runner {
	if options.Redactor == nil {
		options.Redactor = redact.New()
	}
	options.Redactor.Add(backendSecrets(options)...)
	return &Runner{options: options}
}

// Version is the CLI in use, and the providers that the root has selected.
type Version struct {
	// Path is the program, and Number its version, such as "1.11.4".
	Path, Number string
	// Providers maps a source address to its version.
	Providers map[string]string
}

// Version runs the CLI's version command.
func (r *Runner) Version(ctx context.Context) (Version, error) {
	path, err := r.find()
	if errors.Is(err, ErrNotFound) {
		// Use an unsuitable CLI, so that the caller can report the mismatch.
		path, err = Find(r.options.CLI, r.options.WantsTofu)
	}
	if err != nil {
		return Version{}, err
	}
	tf, err := tfexec.NewTerraform(r.options.Dir, path)
	if err != nil {
		return Version{}, err
	}
	number, providers, err := tf.Version(ctx, false)
	if err != nil {
		return Version{}, fmt.Errorf("%s version: %w", path, err)
	}
	found := Version{Path: path, Number: number.String(), Providers: map[string]string{}}
	for source, selected := range providers {
		found.Providers[source] = selected.String()
	}
	return found, nil
}

// Workspace returns the selected workspace. It refuses a TF_WORKSPACE that names
// another, since terraform-exec drops that variable and would reach the wrong state.
func (r *Runner) Workspace() (string, error) {
	content, _ := os.ReadFile(filepath.Join(r.dataDir(), "environment"))
	selected := cmp.Or(strings.TrimSpace(string(content)), "default")
	if named := os.Getenv("TF_WORKSPACE"); named != "" && named != selected {
		return "", model.Errorf(model.ErrRefused, "TF_WORKSPACE names the workspace %q, but %q is selected: "+
			"unset TF_WORKSPACE, and run `terraform workspace select %s` if that is the one you mean", named, selected, named)
	}
	return selected, nil
}

func (r *Runner) dataDir() string {
	return r.inRoot(model.DataDir(os.Getenv))
}

func (r *Runner) inRoot(path string) string { return paths.In(r.options.Dir, path) }

// Plan creates a saved plan, running init first if needed. When the plan fails, the error is a
// *model.TerraformError, and the errored plan is returned too if Terraform saved one.
// Cancelling ctx, or the death of this process, interrupts Terraform once.
func (r *Runner) Plan(ctx context.Context, options model.PlanOptions, report func(model.Event)) (model.SavedPlan, error) {
	_, err := os.Stat(r.dataDir())
	// Only init compares --backend-config with the backend that the root was last set up for.
	initFirst := err != nil || len(r.options.BackendConfig) > 0 && !r.backendChecked.Load()
	reply, err := r.call(ctx, job{Task: taskPlan, Plan: options, InitFirst: initFirst}, func(event model.Event) {
		if cli := parseRelease(event.Message); cli.number != nil {
			r.planned.Store(&cli)
		}
		if report != nil {
			report(event)
		}
	})
	if err == nil {
		r.backendChecked.Store(true)
	}
	return model.SavedPlan{File: reply.PlanFile, JSON: reply.Output}, err
}

// PlannedWith returns the name and the version of the last plan's CLI, such as "tofu" and "1.11.5". Both are "" until then.
func (r *Runner) PlannedWith() (name, number string) {
	if cli := r.planned.Load(); cli != nil {
		return cli.name, cli.number.String()
	}
	return "", ""
}

// PlanText returns Terraform's own rendering of a saved plan, redacted.
func (r *Runner) PlanText(ctx context.Context, planFile []byte) (string, error) {
	reply, err := r.call(ctx, job{Task: taskShow, PlanFile: planFile}, nil)
	return r.options.Redactor.Text(redact.PrintableLines(string(reply.Output))), err
}

// ForceUnlock removes the lock with this id, whoever holds it.
func (r *Runner) ForceUnlock(ctx context.Context, lockID string) error {
	if lockID == "" || strings.HasPrefix(lockID, "-") {
		return model.Errorf(model.ErrUsage, "%q is not a lock id: `pvefleet plan` prints it when the state is locked", lockID)
	}
	_, err := r.call(ctx, job{Task: taskUnlock, Argument: lockID}, nil)
	return err
}

// ErrNotInitialized means that the state cannot be read before the first plan has run init.
var ErrNotInitialized = errors.New("the backend is not initialized yet: the first plan does that")

// State returns what Terraform has recorded. It takes no lock and never runs init.
func (r *Runner) State(ctx context.Context) (*model.State, error) {
	var local *model.State
	content, err := r.readState(ctx, func(content []byte) (err error) {
		local, err = tfstate.Parse(content, r.options.Redactor)
		return err
	})
	if err != nil || local != nil {
		return local, err
	}
	return tfstate.Parse(content, r.options.Redactor)
}

// PullState returns the state as Terraform writes it, with its secrets, or nothing when there is none yet.
// It takes no lock and never runs init.
func (r *Runner) PullState(ctx context.Context) ([]byte, error) {
	return r.readState(ctx, func(content []byte) error {
		_, err := tfstate.Open(content)
		return err
	})
}

// readState reads a local state file directly if parse accepts it, and otherwise runs "state pull".
func (r *Runner) readState(ctx context.Context, parse func([]byte) error) ([]byte, error) {
	workspace, err := r.Workspace()
	if err != nil {
		return nil, err
	}
	if path := r.localStatePath(workspace); path != "" {
		content, err := os.ReadFile(path)
		if errors.Is(err, os.ErrNotExist) {
			return nil, nil
		}
		// The CLI handles a file that is encrypted, in an old format, or being rewritten by Terraform.
		if len(content) > 0 && parse(content) == nil {
			return content, nil
		}
	}
	reply, err := r.call(ctx, job{Task: taskPull}, nil)
	if needsInit(err) {
		return nil, ErrNotInitialized
	}
	return reply.Output, err
}
