package details

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/watching"
	"pvefleet/tfrunner/host"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// sshFailed is the status with which ssh reports its own errors. Any other is the remote shell's.
const sshFailed = 255

func addressOf(fleet event.Fleet, member model.Member) model.Address {
	if member.Live == nil {
		return model.Address{}
	}
	return fleet.Live.Addresses[member.Live.VMID]
}

// ReachKeys returns the keys that open ssh to a guest and copy its address.
func ReachKeys(fleet event.Fleet, member model.Member, copyHint string) []kit.Binding {
	address, config := addressOf(fleet, member), fleet.Live.Configs[member.VMID()]
	ip, assumed, unreachable := watching.Reach(member, config, address)
	login, noLogin := watching.LoginOf(member, config, address, "")
	if member.Live == nil && (member.Address() == "" || fleet.Live.Snapshot.At.IsZero()) {
		unreachable = errors.New("no live guest is selected")
		noLogin = unreachable
	}
	return []kit.Binding{
		kit.Key("s", "ssh", "Open ssh as the cloud-init user, and come back afterwards", func() tea.Cmd { return openSSH(login) }).
			Titled("Open ssh").Noted(ip).Unless(noLogin != nil, fmt.Sprintf("No ssh: %v.", noLogin)),
		kit.Key("y", copyHint, "Copy the address to the clipboard", func() tea.Cmd { return copyAddress(ip, assumed) }).
			Titled("Copy the address").Noted(ip).Unless(unreachable != nil, fmt.Sprintf("Nothing to copy: %v.", unreachable)),
	}
}

func copyAddress(ip string, assumed bool) tea.Cmd {
	source := ""
	if assumed {
		source = ", the address in its settings; the guest reports none"
	}
	return tea.Batch(tea.SetClipboard(ip), kit.Notify("Copied %s%s.", ip, source))
}

func openSSH(login watching.Login) tea.Cmd {
	ssh, err := host.SSH(login.User, login.IP)
	if err != nil {
		return kit.Fail(err)
	}
	shell := &shell{Cmd: ssh}
	return tea.Exec(shell, func(err error) tea.Msg {
		if exit, ended := errors.AsType[*exec.ExitError](err); err == nil || errors.Is(err, exec.ErrWaitDelay) ||
			ended && exit.ExitCode() != sshFailed {
			return kit.NoticeMsg{Text: "Back from " + login.IP + "."}
		}
		return kit.FailureMsg{Err: fmt.Errorf("ssh to %s failed (%w):\n%s", login.IP, err, strings.TrimSpace(string(shell.stderrTail)))}
	})
}

// shell keeps the end of what ssh writes to stderr, which the console would immediately draw over.
type shell struct {
	*exec.Cmd
	stderrTail []byte
}

func (s *shell) SetStdin(r io.Reader)  { s.Stdin = r }
func (s *shell) SetStdout(w io.Writer) { s.Stdout = w }

// A master connection that ssh leaves behind keeps stderr open, so it is not waited for.
func (s *shell) SetStderr(w io.Writer) { s.Stderr, s.WaitDelay = io.MultiWriter(w, s), time.Second }

func (s *shell) Write(text []byte) (int, error) {
	const kept = 2048
	s.stderrTail = append(s.stderrTail, text...)
	s.stderrTail = s.stderrTail[max(len(s.stderrTail)-kept, 0):]
	return len(text), nil
}
