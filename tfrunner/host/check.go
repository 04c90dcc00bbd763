package host

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// outputKept is how much of the end of a check's output is kept.
const outputKept = 8 << 10

// Check runs the user's command with sh, and with these variables added to its environment.
// Its error ends in the last line that the command printed. When ctx ends, its process group is killed.
func Check(ctx context.Context, command string, env []string) error {
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	var output tail
	shell.Env, shell.Stdout, shell.Stderr = append(shell.Environ(), env...), &output, &output
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	// A command may leave a process behind that holds its output open, as ssh does with ControlPersist.
	shell.WaitDelay = time.Second
	err := shell.Run()
	if shell.ProcessState != nil && shell.ProcessState.Success() {
		return nil
	}
	text := strings.TrimSpace(string(output))
	if line := strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:]); line != "" {
		return fmt.Errorf("%w: %s", err, line)
	}
	return err
}

type tail []byte

func (t *tail) Write(more []byte) (int, error) {
	*t = append(*t, more...)
	*t = (*t)[max(len(*t)-outputKept, 0):]
	return len(more), nil
}
