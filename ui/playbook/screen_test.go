package playbook

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
	"pvefleet/model/workflow/configuring"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

// script reports three hosts, of which two are slow, and fails its first play.
type script struct {
	plays   int
	stopped chan struct{}
}

func (s *script) Prepare(ctx context.Context, request configuring.Request, onStep func(configuring.Step)) (*configuring.Run, error) {
	onStep(configuring.Step{Host: "control-01", IP: "10.0.0.51"})
	onStep(configuring.Step{Host: "worker-01", IP: "10.0.0.54", Waiting: "waiting for SSH: Connection refused"})
	onStep(configuring.Step{Host: "worker-04", Waiting: "waiting for an address: its agent is silent"})
	if s.stopped != nil {
		<-ctx.Done()
		close(s.stopped)
	}
	return &configuring.Run{Playbook: request.Playbook, LeftOut: []string{"cache-01 has no address: its agent is off"}}, nil
}

func (s *script) Play(_ context.Context, _ *configuring.Run, _ io.Reader, onLine func(string)) ([]configuring.HostResult, error) {
	onLine("ok: [control-01] => \x1b[2Jthe-token")
	hosts := []configuring.HostResult{{Name: "control-01"}, {Name: "worker-04", Changed: 14}}
	if s.plays++; s.plays == 1 {
		hosts[1].Failed = true
		return hosts, errors.New("ansible/site.yml did not finish:\n  worker-04 failed at the task \"Run kubeadm join\"")
	}
	return hosts, nil
}

func TestAFailedRunAndItsRepeat(t *testing.T) {
	var terminal strings.Builder
	d := kittest.Drive(t, menu([]string{"ansible/site.yml", "ansible/workers.yml"}, func(name string) kit.Screen {
		s := newScreen(&script{}, redact.New("the-token"), name)
		s.handOver = func(command tea.ExecCommand, done tea.ExecCallback) tea.Cmd {
			command.SetStdout(&terminal)
			return func() tea.Msg { return done(command.Run()) }
		}
		return s
	}))
	d.Golden("menu").Press("enter").Golden("failed")
	d.Press("o").Expect("ok: [control-01]").Press("esc", "r").Golden("finished")
	shown := terminal.String()
	if !strings.Contains(shown, "ok: [control-01]") || strings.Contains(shown, "the-token") || strings.Contains(shown, "\x1b") {
		t.Errorf("the terminal got %q", shown)
	}
}

func TestTheWaitCanBeLeft(t *testing.T) {
	c := &script{stopped: make(chan struct{})}
	s := newScreen(c, nil, "ansible/site.yml")
	s.handOver = func(tea.ExecCommand, tea.ExecCallback) tea.Cmd {
		t.Error("the playbook ran")
		return nil
	}
	next := s.Update(kit.Shown{})
	for range 3 {
		next = s.Update(next())
	}
	kittest.Drive(t, s).Golden("waiting").Press("esc").Run(next)
	<-c.stopped
}

func TestARootWithoutPlaybooks(t *testing.T) {
	notice, _ := Key(session.New(session.Options{Dir: t.TempDir()}), "").Run()().(kit.NoticeMsg)
	if !strings.Contains(notice.Text, "no playbook") {
		t.Errorf("the notice is %q", notice.Text)
	}
}
