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

// loaded carries the function that handles the result of a background read.
type loaded struct {
	owner *formScreen
	use   func() tea.Cmd
}

// await runs read in the background, and then the function that it returns.
// Keys that are typed meanwhile are queued until the new rows are there.
func (f *formScreen) await(read func() (use func() tea.Cmd)) tea.Cmd {
	f.loading = true
	return func() tea.Msg { return loaded{f, read()} }
}

func (f *formScreen) resume(msg loaded) tea.Cmd {
	f.loading = false
	cmds := []tea.Cmd{msg.use()}
	for len(f.queued) > 0 && !f.loading && len(f.rows) > 0 {
		next := f.queued[0]
		f.queued = f.queued[1:]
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

func openForm(s *session.Session, fleet event.Fleet, edited editTarget) tea.Cmd {
	f := &formScreen{editTarget: edited, session: s, latest: fleet, loading: true, input: kit.NewInput(), decided: map[string]bool{}}
	return kit.Open(f)
}

// open reads the files and the form's fields. It closes a form that has no fields.
func (f *formScreen) open() tea.Cmd {
	s, fleet, edited, ctx := f.session, f.latest, f.editTarget, f.Context()
	return f.await(func() func() tea.Cmd {
		editor, form, err := edited.read(ctx, s, fleet)
		return func() tea.Cmd {
			switch {
			case err != nil:
				return tea.Sequence(kit.Close(f), kit.Fail(err))
			case len(form.Fields) == 0:
				return tea.Sequence(kit.Close(f), kit.Notify("%s: there is no field to edit.", edited.title))
			}
			f.editor = editor
			f.setForm(form)
			return tea.Batch(f.changed(), f.startSurvey(), f.follow(f.latest))
		}
	})
}

func (s editTarget) read(ctx context.Context, in *session.Session, fleet event.Fleet) (editing.Editor, editing.Form, error) {
	editor, err := editorFor(in, fleet)
	if err != nil {
		return editor, editing.Form{}, err
	}
	if len(s.configs) > 0 {
		editor.Survey = extendSurvey(ctx, in, editor.Survey, model.SurveyRequest{Configs: s.configs})
	}
	form, err := s.fields(editor, draft{})
	return editor, form, err
}
