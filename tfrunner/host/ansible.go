package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"pvefleet/model/workflow/configuring"
)

// Ansible is the ansible-playbook on PATH.
type Ansible struct{ program string }

// FindAnsible returns the user's Ansible, or an error with install instructions.
func FindAnsible() (Ansible, error) {
	program, err := exec.LookPath("ansible-playbook")
	if errors.Is(err, exec.ErrNotFound) {
		return Ansible{}, errors.New("ansible-playbook is not on PATH: " +
			"install Ansible with your package manager, or with pipx install ansible-core")
	} else if err != nil {
		return Ansible{}, fmt.Errorf("cannot run ansible-playbook: %w", err)
	}
	return Ansible{program}, nil
}

var (
	// --list-hosts prints each play's count of hosts, and then one host a line.
	hostCount  = regexp.MustCompile(`^ {4}hosts \(\d+\):|leaves us with no hosts to target`)
	listedHost = regexp.MustCompile(`^ {6}(\S+)$`)
)

// Hosts implements configuring.Ansible.
func (a Ansible) Hosts(ctx context.Context, invocation configuring.Invocation) (hosts []string, known bool) {
	err := a.run(ctx, invocation, func(command *exec.Cmd) {
		command.Args = append(command.Args, "--list-hosts")
		// Detach from the terminal, so that only the real run prompts for a password.
		command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	}, func(line string) {
		known = known || hostCount.MatchString(line)
		if match := listedHost.FindStringSubmatch(line); match != nil && known {
			hosts = append(hosts, match[1])
		}
	})
	return hosts, known && (err == nil || len(hosts) == 0)
}

// Play implements configuring.Ansible.
func (a Ansible) Play(ctx context.Context, invocation configuring.Invocation, stdin io.Reader, onLine func(string)) error {
	return a.run(ctx, invocation, func(command *exec.Cmd) { command.Stdin = stdin }, onLine)
}

func (a Ansible) run(ctx context.Context, invocation configuring.Invocation, adjust func(*exec.Cmd), onLine func(string)) error {
	folder, err := os.MkdirTemp("", "pvefleet-inventory-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	inventory := filepath.Join(folder, "hosts.yml")
	if err := os.WriteFile(inventory, []byte(invocation.Inventory), 0o600); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, a.program, append([]string{"-i", inventory, invocation.Playbook}, invocation.Arguments...)...)
	command.Dir = invocation.Dir
	command.Env = append(command.Environ(), "ANSIBLE_FORCE_COLOR=false", "ANSIBLE_NOCOWS=true", "PYTHONUNBUFFERED=1")
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	output, sink := io.Pipe()
	command.Stdout, command.Stderr = sink, sink
	adjust(command)
	finished := make(chan error, 1)
	go func() { finished <- errors.Join(command.Run(), sink.Close()) }()
	// A task's result is one line of any length, which could exceed a Scanner's limit.
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if line != "" {
			onLine(strings.TrimRight(line, "\r\n"))
		}
		if err != nil {
			return <-finished
		}
	}
}
