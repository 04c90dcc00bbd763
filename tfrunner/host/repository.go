package host

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"pvefleet/model"
)

// Repository lists the files of the repository that contains dir.
func Repository(ctx context.Context, dir string) (model.Repository, error) {
	tracked, err := listFiles(ctx, dir, "--cached")
	if err != nil {
		return model.Repository{}, err
	}
	unignored, err := listFiles(ctx, dir, "--others", "--exclude-standard")
	return model.Repository{Tracked: tracked, Unignored: unignored}, err
}

func listFiles(ctx context.Context, dir string, which ...string) ([]string, error) {
	output, err := git(ctx, dir, append(append([]string{"ls-files", "-z"}, which...), ":/")...).Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := strings.Cut(string(failure.Stderr), "\n")
		return nil, fmt.Errorf("git says: %s", strings.TrimPrefix(reason, "fatal: "))
	}
	return records(string(output)), err
}

func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	// Disable fsmonitor: a repository's config could use it to start any program.
	return exec.CommandContext(ctx, "git", append([]string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
}
