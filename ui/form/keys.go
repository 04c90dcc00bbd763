package form

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
)

const pageRows = 10

// Keys implements kit.Screen.
func (f *sheet) Keys() []kit.Binding {
	if f.handingOver {
		return nil
	}
	if f.loading {
		return []kit.Binding{kit.Key("esc", "cancel", "Leave the form", f.leave)}
	}
	if f.saveWanted {
		return []kit.Binding{kit.Key("esc", "back", "Go on editing", kit.Do(func() { f.saveWanted = false }))}
	}
	if f.search != nil {
		return f.searchKeys()
	}
	move := func(by int) func() tea.Cmd { return kit.Do(func() { f.focus(f.cursor+by, by) }) }
	return append(f.rowKeys(),
		kit.Key("esc", "cancel", "Leave the form; it asks first if you have typed anything", f.leave),
		f.searchKey(),
		kit.Key("down tab", "next", "Next field", move(1)),
		kit.Key("up shift+tab", "", "Previous field", move(-1)),
		kit.Key("pgdown", "", "Down a page", kit.Do(func() { f.focus(min(f.cursor+pageRows, len(f.rows)-1), -1) })),
		kit.Key("pgup", "", "Up a page", kit.Do(func() { f.focus(max(f.cursor-pageRows, 0), 1) })),
	)
}

// rowKeys returns the keys that depend on the row, the most useful first.
func (f *sheet) rowKeys() []kit.Binding {
	r := f.current()
	typed, changed := f.draft.find(r.Path)
	var keys []kit.Binding
	offer := func(applies bool, names, hint, help string, run func() tea.Cmd) {
		if applies {
			keys = append(keys, kit.Key(names, hint, help, run))
		}
	}
	long := r.takesText() && isLong(f.textOf(r)) && !r.Sensitive
	offer(r.adds, "enter +", "add", "Add an element", f.add)
	offer(long, "enter", "edit text", "Edit the text", f.openText)
	offer(r.adds || long, "ctrl+s", "save", "Show the diff, then save", f.save)
	offer(!r.adds && !long, "enter ctrl+s", "save", "Show the diff, then save", f.save)
	offer(r.takesText() && r.Kind == editing.BoolField, "space", "switch", "Switch between true and false", f.cycle)
	offer(f.completion() != "", "tab", "complete", "Complete the value", func() tea.Cmd { return f.enter(f.completion()) })
	offer(len(f.choices) > 0 && r.Kind != editing.ListField && r.Kind != editing.BoolField, "ctrl+n", "next choice", "Take the next choice", f.cycle)
	offer(changed && r.canShare() && !typed.Shared, "ctrl+t", "for all", "Change the value for all the guests that share it", func() tea.Cmd { return f.share(r.Path, true) })
	offer(changed && r.canShare() && typed.Shared, "ctrl+t", "only here", "Override the value here", func() tea.Cmd { return f.share(r.Path, false) })
	offer(changed && r.takesText(), "ctrl+r", "revert", "Take back the change to this field", f.revert)
	offer(r.element != "", "ctrl+x", "remove "+elementName(r.element), "Remove the element", f.remove)
	offer(r.element == "" && r.takesText() && r.Written && !r.Required, "ctrl+x", "default", "Delete the field, so that its default holds", f.unset)
	if r.takesText() && r.Kind == editing.TextField && !r.Sensitive && !isSetting(r.Path) {
		keys = append(keys, kit.Key("ctrl+o", "", "Edit the text on several lines", f.openText))
	}
	return keys
}

func (f *sheet) typed(msg tea.Msg) tea.Cmd {
	if f.loading {
		f.held = append(f.held, msg)
		return nil
	}
	if f.search != nil {
		f.searchFor(msg)
		return nil
	}
	r := f.current()
	if f.saveWanted || f.handingOver || !r.takesText() {
		return nil
	}
	text := ""
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		text = msg.Text
	case tea.PasteMsg:
		text = strings.ReplaceAll(strings.ReplaceAll(msg.Content, "\r\n", "\n"), "\r", "\n")
	}
	if _, pasted := msg.(tea.PasteMsg); pasted {
		if isLong(strings.TrimSpace(text)) && r.Kind == editing.TextField {
			return f.enter(text)
		}
		text = strings.Join(strings.FieldsFunc(strings.TrimSpace(text), func(c rune) bool { return c == '\n' }), ", ")
		msg = tea.PasteMsg{Content: text}
	}
	if isLong(f.textOf(r)) && !r.Sensitive {
		return kit.Notify("This text has several lines: enter opens it.")
	}
	// A separator typed into a list goes on from its end.
	if f.fresh && text != "" && (r.Kind != editing.ListField || !strings.Contains(listSeparators, text)) {
		f.input.SetValue("")
	}
	f.fresh = false
	if !kit.Type(&f.input, msg) {
		return nil
	}
	return f.record(f.input.Value())
}

// enter puts a whole text into the current field.
func (f *sheet) enter(text string) tea.Cmd {
	f.load(text)
	f.fresh = isLong(text)
	return f.record(text)
}

func (f *sheet) record(text string) tea.Cmd {
	r := f.current()
	before, _ := f.draft.find(r.Path)
	if assignment, changes := r.assignment(text); changes {
		assignment.Shared = assignment.Shared || (before.Shared && assignment.Operation == editing.Put)
		f.draft.put(assignment)
	} else {
		f.draft.revert(r.Path)
	}
	if isSetting(r.Path) && f.whole {
		return f.rebased()
	}
	return f.changed()
}

func (f *sheet) revert() tea.Cmd {
	delete(f.decided, f.current().Path)
	cmd := f.record(f.current().Text)
	f.focus(f.cursor, 1)
	return cmd
}

func (f *sheet) unset() tea.Cmd {
	f.draft.put(editing.Assignment{Field: f.current().Path, Operation: editing.Unset})
	f.focus(f.cursor, 1)
	return f.changed()
}

func (f *sheet) mouse(msg tea.MouseMsg) {
	switch mouse := msg.Mouse(); mouse.Button {
	case tea.MouseWheelUp:
		f.step(-1)
	case tea.MouseWheelDown:
		f.step(1)
	case tea.MouseLeft:
		if at, onRow := f.shown[mouse.Y]; onRow && at < len(f.rows) {
			f.focus(at, 1)
			f.search = nil
		}
	}
}

// step moves to the next row in a direction that can take the cursor, and stops at the ends.
func (f *sheet) step(by int) {
	listed := slices.DeleteFunc(f.listed(), func(at int) bool { return !f.rows[at].selectable() })
	if next := slices.Index(listed, f.cursor) + by; next >= 0 && next < len(listed) {
		f.focus(listed[next], 1)
	}
}

func (f *sheet) leave() tea.Cmd {
	if !f.Unsaved() {
		return kit.Close(f)
	}
	var typed []string
	for _, assignment := range append(f.draft.clone().shape, f.draft.values...) {
		typed = append(typed, strings.TrimPrefix(assignment.Field, settingPrefix))
	}
	question := kit.Question{Title: f.title, Body: kit.Paragraphs("Not saved: " + strings.Join(typed, ", ")), Ask: "Discard these changes?"}
	return kit.Open(kit.Confirm(question, "discard", func() tea.Cmd {
		f.draft = draft{}
		return kit.Close(f)
	}))
}

func isLong(text string) bool { return strings.Contains(text, "\n") }
