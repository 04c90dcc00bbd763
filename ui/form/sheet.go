package form

import (
	"slices"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"pvefleet/model/config"
	"pvefleet/model/workflow/editing"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/session"
)

// sheet is the form: one field a line, each with the consequence of its change.
type sheet struct {
	kit.Lifetime
	subject
	session *session.Session
	editor  editing.Editor

	// latest is the console's last word on the fleet.
	latest event.Fleet
	// loading is set while the lines are read, and held has the keys that were typed meanwhile.
	loading bool
	held    []tea.Msg

	form   editing.Form
	rows   []row
	cursor int
	draft  draft
	// decided holds the shared values whose reach the user has chosen.
	decided map[string]bool

	input textinput.Model
	// fresh is set until the first key in a field, which replaces its text if it is a character.
	fresh   bool
	choices []choice
	// nodes says how much room each node has.
	nodes []choice
	// search is nil unless a field is being looked for.
	search *search
	top    int
	// shown maps the lines of the last View to rows, for the mouse.
	shown map[int]int

	inquiry inquiry
	preview preview
	// revision counts the changes to the draft and to what it rests on. The preview is of revision previewed.
	revision, previewed int
	// basis counts only the changes that void what was worked out before.
	basis, previewBasis int
	working             bool
	// saveWanted is set from enter until the preview and the cluster have caught up.
	saveWanted bool
	// handingOver is set until the diff has opened, so that no further key opens a second one or lands in a field.
	handingOver bool
	// banner tells of files that changed while the form was open.
	banner string
	// candidate is the last reading of the files that differed from the form's.
	candidate *config.Root
}

// confirmed says that a reading of the files is what they hold now.
type confirmed struct {
	owner *sheet
	root  *config.Root
}

type previewed struct {
	owner           *sheet
	revision, basis int
	preview         preview
	// form is set when the lines were read again.
	form *editing.Form
}

type reloaded struct {
	owner *sheet
	root  *config.Root
	err   error
}

// Typing implements kit.Typist.
func (f *sheet) Typing() bool { return true }

// Unsaved implements kit.Draft.
func (f *sheet) Unsaved() bool { return !f.draft.empty() }

// Update implements kit.Screen.
func (f *sheet) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case kit.Shown:
		return f.open()
	case loaded:
		if msg.owner == f {
			return f.resume(msg)
		}
	case tea.KeyPressMsg, tea.PasteMsg:
		return f.typed(msg)
	case tea.MouseMsg:
		f.mouse(msg)
	case event.Fleet:
		if f.latest = msg; f.editor.Root != nil {
			return f.follow(msg)
		}
	case confirmed:
		if msg.owner == f && msg.root == f.candidate {
			return f.takeRoot(msg.root)
		}
	case previewed:
		if msg.owner == f {
			return f.receive(msg)
		}
	case surveyed:
		if msg.owner == f {
			return f.learn(msg.survey)
		}
	case filesMoved:
		if msg.owner == f {
			return func() tea.Msg {
				root, err := f.session.LoadRoot()
				return reloaded{f, root, err}
			}
		}
	case reloaded:
		if msg.owner == f {
			return tea.Batch(f.follow(event.Fleet{Root: msg.root, RootErr: msg.err}), kit.Notify("Nothing was saved: a file had changed. Look again, then save."))
		}
	}
	return nil
}

// follow puts what was typed on top of files that were changed elsewhere, and takes up a state or a cluster that came late.
func (f *sheet) follow(fleet event.Fleet) tea.Cmd {
	moved := fleet.State != nil && fleet.State != f.editor.State
	if moved {
		f.editor.State = fleet.State
	}
	if live := fleet.Live.Survey(); f.editor.Survey == nil && live != nil {
		f.editor.Survey, moved = live, true
	}
	var check tea.Cmd
	switch root := fleet.Root; {
	case fleet.RootErr != nil:
		f.banner, f.candidate = "The files no longer load: "+fleet.RootErr.Error(), nil
	case root != nil && root != f.candidate && (f.banner != "" || root.Fingerprint() != f.editor.Root.Fingerprint()):
		// The console's reading can be older than the form's own.
		f.candidate = root
		check = func() tea.Msg {
			if isOutdated(root) {
				return nil
			}
			return confirmed{f, root}
		}
	}
	if !moved {
		return check
	}
	return tea.Batch(check, f.rebased())
}

func (f *sheet) takeRoot(root *config.Root) tea.Cmd {
	f.banner, f.editor.Root = "The files changed elsewhere and were read again. What you typed is kept.", root
	return f.rebased()
}

func (f *sheet) rebased() tea.Cmd {
	f.basis++
	return f.changed()
}

func (f *sheet) changed() tea.Cmd {
	f.revision++
	return f.work()
}

// work starts a preview unless one is under way, so however fast the keys come, none waits and none piles up.
func (f *sheet) work() tea.Cmd {
	if f.working {
		return nil
	}
	f.working = true
	result := previewed{owner: f, revision: f.revision, basis: f.basis}
	what, editor, typed, known := f.subject, f.editor, f.draft.clone(), f.preview.effects
	stale := f.basis != f.previewBasis
	return func() tea.Msg {
		if stale {
			known = nil
			if form, err := what.fields(editor, typed); err == nil {
				result.form = &form
			}
		}
		result.preview = what.evaluate(editor, typed, known)
		return result
	}
}

func (f *sheet) receive(result previewed) tea.Cmd {
	f.working = false
	f.preview, f.previewed, f.previewBasis = result.preview, result.revision, result.basis
	if result.form != nil && result.basis == f.basis {
		f.setForm(*result.form)
	}
	if f.previewed != f.revision {
		return f.work()
	}
	if asking := f.inquire(); asking != nil {
		return asking
	}
	if f.saveWanted {
		return f.save()
	}
	return nil
}

// setForm keeps the cursor on its field, and leaves a text that is being typed alone.
func (f *sheet) setForm(form editing.Form) {
	was, opening := f.current(), len(f.rows) == 0
	f.form, f.rows = form, sectionedRows(form.Fields)
	f.nodes = f.choicesFor(row{FormField: editing.FormField{Path: "node", Subject: editing.NodeSubject}})
	at := slices.IndexFunc(f.rows, was.sameAs)
	switch {
	case opening:
		f.focus(firstHarmless(f.rows), 1)
	case at < 0:
		f.focus(min(f.cursor, len(f.rows)-1), 1)
	case f.fresh:
		f.focus(at, 1)
	default:
		f.cursor = at
	}
}

func (f *sheet) current() row {
	if f.cursor < 0 || f.cursor >= len(f.rows) {
		return row{}
	}
	return f.rows[f.cursor]
}

// textOf returns what a row holds now.
func (f *sheet) textOf(r row) string {
	if typed, ok := f.draft.find(r.Path); ok {
		return typed.Text
	}
	return r.Text
}

// focus puts the cursor on a row, or on the next in that direction which can take it.
func (f *sheet) focus(at, direction int) {
	for range f.rows {
		if at = (at + len(f.rows)) % len(f.rows); f.rows[at].selectable() {
			break
		}
		at += direction
	}
	f.cursor, f.fresh = at, true
	r := f.current()
	f.input.EchoMode = textinput.EchoNormal
	if r.Sensitive {
		f.input.EchoMode = textinput.EchoPassword
	}
	f.load(f.textOf(r))
	f.choices = f.choicesFor(r)
}

// load fills the one-line input, which would flatten a text of several lines and so is never given one.
func (f *sheet) load(text string) {
	if isLong(text) {
		text = ""
	}
	f.input.SetValue(text)
	f.input.CursorEnd()
}

func (f *sheet) focusPath(path string) {
	f.focus(max(slices.IndexFunc(f.rows, func(r row) bool { return r.Path == path }), 0), 1)
}
