package tfrunner

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"pvefleet/model"
)

// ErrNotFound means that no CLI is installed, or none that the root allows. DownloadFor returns the release to fetch.
var ErrNotFound = errors.New("neither terraform nor tofu is on PATH: install one, name it with --terraform, " +
	"or run `pvefleet plan` on a terminal to have Terraform fetched")

// missingError is ErrNotFound for a root with a required_version.
type missingError struct {
	required []string
	// unsuitable describes the CLIs that are installed.
	unsuitable []string
}

func (e *missingError) Unwrap() error { return ErrNotFound }

func (e *missingError) Error() string {
	if len(e.unsuitable) == 0 {
		return ErrNotFound.Error()
	}
	return fmt.Sprintf("the root's required_version is %s, and %s: install a version that fits, name one with --terraform, "+
		"or run `pvefleet plan` on a terminal to have one fetched", strings.Join(e.required, ", "), strings.Join(e.unsuitable, " and "))
}

// Find returns the absolute path of the CLI to run. It tries the flag, PVEFLEET_TERRAFORM,
// the CLI that the root requires, the other CLI, and then a fetched one.
func Find(named string, wantsTofu bool) (string, error) {
	return (&Runner{options: Options{CLI: named, WantsTofu: wantsTofu}}).find()
}

// find is Find, but skips a CLI that does not satisfy the root's required_version.
func (r *Runner) find() (string, error) {
	if named := cmp.Or(r.options.CLI, os.Getenv("PVEFLEET_TERRAFORM")); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("cannot run Terraform: %w; correct --terraform or PVEFLEET_TERRAFORM", err)
		}
		return filepath.Abs(path)
	}
	// Terraform would skip the root's .tofu files, and plan to destroy everything they declare.
	if r.options.WantsTofu {
		if path, err := exec.LookPath(nameTofu); err == nil {
			return filepath.Abs(path)
		}
		return "", errors.New("this root is written for OpenTofu, and tofu is not on PATH: install it, or name the CLI with --terraform")
	}
	missing := &missingError{required: r.options.Required}
	for _, candidate := range append([]string{nameTerraform, nameTofu}, fetchedPaths()...) {
		path, err := exec.LookPath(candidate)
		// A version number is no reason to move a root to OpenTofu, which would rewrite its lock file.
		if err != nil || candidate == nameTofu && len(missing.unsuitable) > 0 && r.lockedByTerraform() {
			continue
		}
		if path, err = filepath.Abs(path); err != nil || len(missing.required) == 0 {
			return path, err
		}
		cli := releaseOf(path, r.options.Dir)
		// From 1.12 on, OpenTofu treats a required_version in a .tf file as applying only to Terraform.
		if cli.satisfies(missing.required) || cli.name == nameTofu && cli.satisfies([]string{">= 1.12"}) {
			return path, nil
		}
		missing.unsuitable = append(missing.unsuitable, fmt.Sprintf("%s is %s", path, cli.number))
	}
	return "", missing
}

func (r *Runner) lockedByTerraform() bool {
	lock, _ := os.ReadFile(r.inRoot(model.LockFile))
	return bytes.Contains(lock, []byte(`provider "registry.terraform.io/`))
}
