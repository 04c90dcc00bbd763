package host

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

// sshFailed is the exit status of ssh's own failures, as against those of the command that it ran.
const sshFailed = 255

// A server that turns this login down is up. Ansible may well have another key, user or list of known hosts.
var turnedDown = regexp.MustCompile(`Permission denied \(|Host key verification failed|Too many authentication failures`)

// Knock tries a guest's SSH server once, through the system's ssh so that the user's jump hosts and
// ports hold. It returns ssh's last words if the server did not answer, and never prompts.
func Knock(ctx context.Context, user, ip string) (silence string, err error) {
	login, err := SSH(user, ip, "true")
	if err != nil {
		return "", err
	}
	options := []string{"-o", "BatchMode=yes", "-o", "ConnectTimeout=5"}
	command := exec.CommandContext(ctx, login.Path, slices.Concat(options, login.Args[1:])...)
	// A shared connection that ssh leaves behind may keep the output open.
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return "", nil
	case ctx.Err() != nil || !exited:
		return "", cmp.Or(ctx.Err(), err)
	case exit.ExitCode() != sshFailed, turnedDown.Match(output):
		return "", nil
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return cmp.Or(strings.TrimSpace(lines[len(lines)-1]), "no answer"), nil
}
