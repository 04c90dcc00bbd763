package host

import (
	"cmp"
	"context"
	"os"
	"os/user"
)

// Commit returns the abbreviated commit that dir has checked out, with "+edits" if tracked
// files in it differ. It is empty outside a repository, and without git.
func Commit(ctx context.Context, dir string) string {
	commit, err := Git{dir}.line(ctx, "rev-parse", "--verify", "--short", "HEAD")
	if err != nil {
		return ""
	}
	if edits, _ := (Git{dir}).line(ctx, "status", "--porcelain", "--untracked-files=no", "."); edits != "" {
		return commit + "+edits"
	}
	return commit
}

// User returns who runs this process as user@host, the format of Terraform's locks.
func User() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	machine, _ := os.Hostname()
	return cmp.Or(name, "unknown") + "@" + machine
}
