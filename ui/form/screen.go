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

// formScreen shows one field on each line, with the impact of its change.
type formScreen struct {
	kit.Lifetime
	editTarget
	session *session.Session
	editor  editing.Editor

	// latest is the last event.Fleet.
	latest event.Fleet
	// loading is set while the fields are read. queued has the keys that were typed meanwhile.
	loading bool
	queued  []tea.Msg

	form   editing.Form
	rows   []row
	cursor int
	draft  draft
	// decided contains the shared values for which the user has chosen "only here" or "for all".
	decided map[string]bool

	input textinput.Model
	// untouched is set until the first key in a field. If that key is a character, it replaces the text.
	untouched bool
	choices   []choice
	// nodes has the free memory of each node.
	nodes []choice
	// search is nil unless the user is searching for a field.
	search *search
	top    int
	// shown maps the lines of the last View to rows, for the mouse.
	shown map[int]int

	pendingSurvey pendingSurvey
	preview       preview
	// revision counts the changes to the draft and its inputs. previewed is the revision of the current preview.
	revision, previewed int
	// basis counts only the changes that invalidate the cached effects.
	basis, previewBasis int
	working             bool
	// saveWanted is set from enter until the preview and the cluster have caught up.
	saveWanted bool
	// openingDiff is set until the diff has opened, so that no further key opens a second one or lands in a field.
	openingDiff bool
	// banner reports files that changed while the form was open.
	banner string
	// candidate is the last loaded root that differs from the form's.
	candidate *config.Root
}

// rootVerified reports that a loaded root matches the files on disk.
type rootVerified struct {
	owner *formScreen
	root  *config.Root
}

type previewed struct {
	owner           *formScreen
	revision, basis int
	preview         preview
	// form is set when the lines were read again.
	form *editing.Form
}

type reloaded struct {
	owner *formScreen
	root  *config.Root
	err   error
}

// Typing implements kit.Typist.
func (f *formScreen) Typing() bool { return true }

// Unsaved implements kit.Draft.
func (f *formScreen) Unsaved() bool { return !f.draft.empty() }

// Update implements kit.Screen.
func (f *formScreen) Update(msg tea.Msg) tea.Cmd {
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
	case rootVerified:
		if msg.owner == f && msg.root == f.candidate {
			return f.setRoot(msg.root)
		}
	case previewed:
		if msg.owner == f {
			return f.receive(msg)
		}
	case surveyed:
		if msg.owner == f {
			return f.setSurvey(msg.survey)
		}
	case saveConflict:
		if msg.owner == f {
			return func() tea.Msg {
				root, err := f.session.LoadRoot()
				return reloaded{f, root, err}
			}
		}
	case reloaded:
		if msg.owner == f {
			notice := kit.Notify("Nothing was saved: a file had changed. Check the form, then save again.")
			return tea.Batch(f.follow(event.Fleet{Root: msg.root, RootErr: msg.err}), notice)
		}
	}
	return nil
}

// follow reapplies the draft to files that changed elsewhere, and picks up a state or cluster data that loaded late.
func (f *formScreen) follow(fleet event.Fleet) tea.Cmd {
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
		// The console's copy of the root can be older than the form's.
		f.candidate = root
		check = func() tea.Msg {
			if isOutdated(root) {
				return nil
			}
			return rootVerified{f, root}
		}
	}
	if !moved {
		return check
	}
	return tea.Batch(check, f.invalidatePreview())
}

func (f *formScreen) setRoot(root *config.Root) tea.Cmd {
	f.banner, f.editor.Root = "The files changed elsewhere and were read again. What you typed is kept.", root
	return f.invalidatePreview()
}

func (f *formScreen) invalidatePreview() tea.Cmd {
	f.basis++
	return f.changed()
}

func (f *formScreen) changed() tea.Cmd {
	f.revision++
	return f.startPreview()
}

// startPreview does nothing while a preview is running, so fast typing never blocks or queues work.
func (f *formScreen) startPreview() tea.Cmd {
	if f.working {
		return nil
	}
	f.working = true
	result := previewed{owner: f, revision: f.revision, basis: f.basis}
	edited, editor, typed, known := f.editTarget, f.editor, f.draft.clone(), f.preview.effects
	stale := f.basis != f.previewBasis
	return func() tea.Msg {
		if stale {
			known = nil
			if form, err := edited.fields(editor, typed); err == nil {
				result.form = &form
			}
		}
		result.preview = edited.evaluate(editor, typed, known)
		return result
	}
}

func (f *formScreen) receive(result previewed) tea.Cmd {
	f.working = false
	f.preview, f.previewed, f.previewBasis = result.preview, result.revision, result.basis
	if result.form != nil && result.basis == f.basis {
		f.setForm(*result.form)
	}
	if f.previewed != f.revision {
		return f.startPreview()
	}
	if asking := f.surveyMissing(); asking != nil {
		return asking
	}
	if f.saveWanted {
		return f.save()
	}
	return nil
}

// setForm keeps the cursor on its field, and leaves a text that is being typed alone.
func (f *formScreen) setForm(form editing.Form) {
	was, opening := f.current(), len(f.rows) == 0
	f.form, f.rows = form, sectionedRows(form.Fields)
	f.nodes = f.choicesFor(row{FormField: editing.FormField{Path: "node", Subject: editing.NodeSubject}})
	at := slices.IndexFunc(f.rows, was.sameAs)
	switch {
	case opening:
		f.focus(firstSafeRow(f.rows), 1)
	case at < 0:
		f.focus(min(f.cursor, len(f.rows)-1), 1)
	case f.untouched:
		f.focus(at, 1)
	default:
		f.cursor = at
	}
}

func (f *formScreen) current() row {
	if f.cursor < 0 || f.cursor >= len(f.rows) {
		return row{}
	}
	return f.rows[f.cursor]
}

// textOf returns a row's current text.
func (f *formScreen) textOf(r row) string {
	if typed, ok := f.draft.find(r.Path); ok {
		return typed.Text
	}
	return r.Text
}

// focus moves the cursor to a row, or to the next selectable one in that direction.
func (f *formScreen) focus(at, direction int) {
	for range f.rows {
		if at = (at + len(f.rows)) % len(f.rows); f.rows[at].selectable() {
			break
		}
		at += direction
	}
	f.cursor, f.untouched = at, true
	r := f.current()
	f.input.EchoMode = textinput.EchoNormal
	if r.Sensitive {
		f.input.EchoMode = textinput.EchoPassword
	}
	f.load(f.textOf(r))
	f.choices = f.choicesFor(r)
}

// load fills the one-line input. It skips multi-line text, which the input would flatten.
func (f *formScreen) load(text string) {
	if isLong(text) {
		text = ""
	}
	f.input.SetValue(text)
	f.input.CursorEnd()
}

func (f *formScreen) focusPath(path string) {
	f.focus(max(slices.IndexFunc(f.rows, func(r row) bool { return r.Path == path }), 0), 1)
}
