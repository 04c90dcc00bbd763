package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// Git is the user's git, run in a root's directory. It implements checkout.Git.
type Git struct{ Dir string }

func (g Git) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", g.Dir}, args...)...)
	// An ssh master connection keeps the output open. SIGINT lets git remove its locks.
	cmd.WaitDelay, cmd.Cancel = time.Second, func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// read runs a read-only command. It never downloads objects that a partial clone or Git LFS omitted.
func (g Git) read(ctx context.Context, args ...string) (string, error) {
	// Disable fsmonitor: a repository's config could use it to start any program.
	cmd := g.command(ctx, append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Env = append(cmd.Environ(), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none", "GIT_LFS_SKIP_SMUDGE=1")
	output, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed")
	}
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		reason, _, _ := strings.Cut(string(failure.Stderr), "\n")
		return "", fmt.Errorf("git says: %s", cmp.Or(strings.TrimPrefix(reason, "fatal: "), err.Error()))
	}
	return string(output), err
}

// line is read for a command that prints one line.
func (g Git) line(ctx context.Context, args ...string) (string, error) {
	output, err := g.read(ctx, args...)
	return strings.TrimSpace(output), err
}

// write runs a command as the user would, including hooks. Prompts for a passphrase go to the terminal.
func (g Git) write(ctx context.Context, input string, args ...string) error {
	cmd := g.command(ctx, args...)
	cmd.Stdin = strings.NewReader(input)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil
	}
	return fmt.Errorf("git %s failed (%w):\n%s", args[0], err, strings.TrimSpace(string(output)))
}

// records splits the output of a command that was given -z.
func records(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}
