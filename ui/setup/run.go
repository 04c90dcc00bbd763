package setup

import (
	"context"
	"errors"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/starting"
	"pvefleet/ui/kit"
)

// Terminal is where the form runs.
type Terminal struct {
	In       io.Reader
	Out      io.Writer
	Redactor *redact.Redactor
}

// Run shows the form, and returns the interview with the user's answers and the cluster's data.
func Run(ctx context.Context, terminal Terminal, interview starting.Interview, read starting.ReadCluster) (starting.Interview, error) {
	form := newForm(interview, read)
	options := []tea.ProgramOption{tea.WithContext(ctx), tea.WithInput(terminal.In), tea.WithOutput(terminal.Out)}
	program := tea.NewProgram(&frame{form: form, redactor: terminal.Redactor}, options...)
	if _, err := program.Run(); err != nil && ctx.Err() == nil && !errors.Is(err, tea.ErrInterrupted) {
		return interview, err
	}
	if !form.accepted {
		return form.interview, model.Errorf(model.ErrRefused, "cancelled, so nothing was written")
	}
	return form.interview, nil
}

// frame adds a footer to the form. The console's own frame needs a root, which does not exist yet.
type frame struct {
	form          *form
	redactor      *redact.Redactor
	width, height int
}

func (*frame) Init() tea.Cmd { return nil }

func (f *frame) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		f.width, f.height = msg.Width, msg.Height
	case tea.KeyPressMsg:
		if msg.String() == "ctrl+c" {
			return f, tea.Quit
		}
		if cmd, bound := kit.Dispatch(f.form.Keys(), msg); bound {
			return f, cmd
		}
	}
	return f, f.form.Update(msg)
}

func (f *frame) View() tea.View {
	body := f.redactor.Own(f.form.View(f.width-2, f.height-2))
	lines := append(kit.Pane(body, f.width, f.height-1, kit.Border), kit.Footer(f.form.Keys(), nil, f.width))
	view := tea.NewView(strings.Join(lines, "\n"))
	view.AltScreen = true
	return view
}
