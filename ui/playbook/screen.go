package playbook

import (
	"context"
	"fmt"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/redact"
	"pvefleet/model/workflow/configuring"
	"pvefleet/ui/kit"
)

// configurer is what the screen needs of configuring.Configurer.
type configurer interface {
	Prepare(ctx context.Context, request configuring.Request, onStep func(configuring.Step)) (*configuring.Run, error)
	Play(ctx context.Context, run *configuring.Run, stdin io.Reader, onLine func(string)) ([]configuring.HostResult, error)
}

// screen follows one playbook from the wait to its result.
type screen struct {
	kit.Lifetime
	configurer configurer
	redactor   *redact.Redactor
	playbook   string
	// handOver gives the terminal to Ansible, which may ask for a password or about a host key.
	handOver func(tea.ExecCommand, tea.ExecCallback) tea.Cmd

	messages  chan tea.Msg
	stop      context.CancelFunc
	cancelled bool
	steps     map[string]configuring.Step
	leftOut   []string
	result    *finished
	scroller  kit.Scroller
}

// Each message names its screen, since all screens get it.
type (
	stepped struct {
		screen *screen
		step   configuring.Step
	}
	prepared struct {
		screen *screen
		run    *configuring.Run
		err    error
	}
	finished struct {
		screen *screen
		hosts  []configuring.HostResult
		output string
		err    error
	}
)

func newScreen(c configurer, redactor *redact.Redactor, playbook string) *screen {
	return &screen{configurer: c, redactor: redactor, playbook: playbook, handOver: tea.Exec}
}

// start begins the wait, which reports through the screen's channel until it ends or is stopped.
func (s *screen) start() tea.Cmd {
	ctx, stop := context.WithCancel(s.Context())
	messages := make(chan tea.Msg)
	s.messages, s.stop, s.steps, s.leftOut, s.result = messages, stop, map[string]configuring.Step{}, nil, nil
	send := func(msg tea.Msg) {
		select {
		case messages <- msg:
		case <-ctx.Done():
		}
	}
	return func() tea.Msg {
		go func() {
			defer close(messages)
			request := configuring.Request{Playbook: s.playbook, Timeout: configuring.DefaultTimeout}
			run, err := s.configurer.Prepare(ctx, request, func(step configuring.Step) { send(stepped{s, step}) })
			send(prepared{s, run, err})
		}()
		return <-messages
	}
}

func (s *screen) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Shown:
		if s.messages == nil {
			return s.start()
		}
	case stepped:
		if messages := s.messages; msg.screen == s {
			s.steps[msg.step.Host] = msg.step
			return func() tea.Msg { return <-messages }
		}
	case prepared:
		if msg.screen == s && !s.cancelled {
			return s.play(msg)
		}
	case finished:
		if msg.screen == s {
			s.result = &msg
		}
	}
	s.scroller.Mouse(msg)
	return nil
}

func (s *screen) play(ready prepared) tea.Cmd {
	s.stop()
	if ready.err != nil {
		return kit.Send(finished{screen: s, err: ready.err})
	}
	s.leftOut = ready.run.LeftOut
	var hosts []configuring.HostResult
	var output strings.Builder
	// Ansible has the terminal while it runs, so Ctrl-C goes to it.
	ansible := kit.Program(func(in io.Reader, out io.Writer) (err error) {
		hosts, err = s.configurer.Play(s.Context(), ready.run, in, func(line string) {
			_, _ = fmt.Fprintln(io.MultiWriter(&output, out), s.redactor.Text(redact.PrintableLines(line)))
		})
		return err
	})
	return s.handOver(ansible, func(err error) tea.Msg { return finished{s, hosts, output.String(), err} })
}

// WaitingFor implements kit.Waiter.
func (s *screen) WaitingFor() string {
	if s.result != nil {
		return ""
	}
	return s.playbook + " is waiting for its hosts"
}

func (s *screen) Keys() []kit.Binding {
	keys := s.scroller.Keys()
	if s.result == nil {
		return append(keys, kit.Key("esc", "cancel", "Stop waiting, and do not run the playbook", func() tea.Cmd {
			s.cancelled = true
			s.stop()
			return kit.Close(s)
		}))
	}
	return append(keys,
		kit.Key("o", "output", "Show Ansible's output", func() tea.Cmd {
			return kit.Open(kit.TextPager("Output of "+s.playbook, s.result.output))
		}).Unless(s.result.output == "", "Ansible has printed nothing."),
		kit.Key("r", "run again", "Run the playbook again", s.start).Writing(),
	)
}
