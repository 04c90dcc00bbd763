package form

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// loaded carries what to do with something that was read off the key path.
type loaded struct {
	owner *sheet
	use   func() tea.Cmd
}

// await runs read in the background, and then the function that it returns. Keys that are
// typed meanwhile are held, so that they find the lines which they were meant for.
func (f *sheet) await(read func() (use func() tea.Cmd)) tea.Cmd {
	f.loading = true
	return func() tea.Msg { return loaded{f, read()} }
}

func (f *sheet) resume(msg loaded) tea.Cmd {
	f.loading = false
	cmds := []tea.Cmd{msg.use()}
	for len(f.held) > 0 && !f.loading && len(f.rows) > 0 {
		next := f.held[0]
		f.held = f.held[1:]
		if key, pressed := next.(tea.KeyPressMsg); pressed {
			if cmd, bound := kit.Dispatch(f.Keys(), key); bound {
				cmds = append(cmds, cmd)
				continue
			}
		}
		cmds = append(cmds, f.typed(next))
	}
	return tea.Batch(cmds...)
}

func openSheet(s *session.Session, fleet event.Fleet, what subject) tea.Cmd {
	f := &sheet{subject: what, session: s, latest: fleet, loading: true, input: kit.NewInput(), decided: map[string]bool{}}
	return kit.Open(f)
}

// open reads the files and the form's lines. A form that has none closes again.
func (f *sheet) open() tea.Cmd {
	s, fleet, what, ctx := f.session, f.latest, f.subject, f.Context()
	return f.await(func() func() tea.Cmd {
		editor, form, err := what.read(ctx, s, fleet)
		return func() tea.Cmd {
			switch {
			case err != nil:
				return tea.Sequence(kit.Close(f), kit.Fail(err))
			case len(form.Fields) == 0:
				return tea.Sequence(kit.Close(f), kit.Notify("%s: there is no field to edit.", what.title))
			}
			f.editor = editor
			f.setForm(form)
			return tea.Batch(f.changed(), f.startInquiry(), f.follow(f.latest))
		}
	})
}

func (s subject) read(ctx context.Context, in *session.Session, fleet event.Fleet) (editing.Editor, editing.Form, error) {
	editor, err := editorFor(in, fleet)
	if err != nil {
		return editor, editing.Form{}, err
	}
	if len(s.configs) > 0 {
		editor.Survey = deepen(ctx, in, editor.Survey, model.SurveyRequest{Configs: s.configs})
	}
	form, err := s.fields(editor, draft{})
	return editor, form, err
}
