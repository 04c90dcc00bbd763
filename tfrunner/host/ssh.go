// Package host runs local programs other than Terraform: ssh, git, Ansible and the editor.
package host

import (
	"errors"
	"fmt"
	"os/exec"
)

// SSH returns the system's ssh, ready to log in to ip, or to run command there.
// user may be empty. The caller connects it to the terminal.
func SSH(user, ip string, command ...string) (*exec.Cmd, error) {
	program, err := exec.LookPath("ssh")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, errors.New("ssh is not on PATH: install the OpenSSH client")
	} else if err != nil {
		return nil, fmt.Errorf("cannot run ssh: %w", err)
	}
	destination := ip
	if user != "" {
		destination = user + "@" + ip
	}
	// After "--", nothing can be taken for an option.
	return exec.Command(program, append([]string{"--", destination}, command...)...), nil
}
