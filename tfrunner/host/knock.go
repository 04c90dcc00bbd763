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

// sshFailed is the exit status for ssh's own errors, as opposed to the remote command's.
const sshFailed = 255

// A server that rejects this login is up. Ansible may use another key, user or list of known hosts.
var loginRejected = regexp.MustCompile(`Permission denied \(|Host key verification failed|Too many authentication failures`)

// Knock tries a guest's SSH server once. It uses the system's ssh, so the user's jump hosts and ports apply.
// If the server does not respond, it returns ssh's last output line. It never prompts.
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
	case exit.ExitCode() != sshFailed, loginRejected.Match(output):
		return "", nil
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return cmp.Or(strings.TrimSpace(lines[len(lines)-1]), "no answer"), nil
}
