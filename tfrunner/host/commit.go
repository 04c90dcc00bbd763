package host

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/user"
	"strings"
)

// Commit returns the abbreviated commit that dir has checked out, with "+edits" if tracked
// files in it differ. It is empty outside a repository, and without git.
func Commit(ctx context.Context, dir string) string {
	git := func(args ...string) string {
		// A repository's own settings may name a monitor to start.
		output, _ := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...).Output()
		return strings.TrimSpace(string(output))
	}
	commit := git("rev-parse", "--quiet", "--verify", "--short", "HEAD")
	if commit != "" && git("status", "--porcelain", "--untracked-files=no", ".") != "" {
		return commit + "+edits"
	}
	return commit
}

// User returns who runs this process as user@host, as Terraform's locks spell it.
func User() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	machine, _ := os.Hostname()
	return cmp.Or(name, "unknown") + "@" + machine
}
