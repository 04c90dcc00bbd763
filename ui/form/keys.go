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
func (f *formScreen) Keys() []kit.Binding {
	if f.openingDiff {
		return nil
	}
	if f.loading {
		return []kit.Binding{kit.Key("esc", "cancel", "Leave the form", f.leave)}
	}
	if f.saveWanted {
		return []kit.Binding{kit.Key("esc", "back", "Continue editing", kit.Do(func() { f.saveWanted = false }))}
	}
	if f.search != nil {
		return f.searchKeys()
	}
	move := func(by int) func() tea.Cmd { return kit.Do(func() { f.focus(f.cursor+by, by) }) }
	return append(f.rowKeys(),
		kit.Key("esc", "cancel", "Leave the form. It asks before it discards changes.", f.leave),
		f.searchKey(),
		kit.Key("down tab", "next", "Next field", move(1)),
		kit.Key("up shift+tab", "", "Previous field", move(-1)),
		kit.Key("pgdown", "", "Down a page", kit.Do(func() { f.focus(min(f.cursor+pageRows, len(f.rows)-1), -1) })),
		kit.Key("pgup", "", "Up a page", kit.Do(func() { f.focus(max(f.cursor-pageRows, 0), 1) })),
	)
}

// rowKeys returns the keys that depend on the row, the most useful first.
func (f *formScreen) rowKeys() []kit.Binding {
	r := f.current()
	typed, changed := f.draft.find(r.Path)
	var keys []kit.Binding
	offer := func(applies bool, names, hint, help string, run func() tea.Cmd) {
		if applies {
			keys = append(keys, kit.Key(names, hint, help, run))
		}
	}
	long := r.takesText() && isLong(f.textOf(r)) && !r.Sensitive
	offer(r.isAddLine, "enter +", "add", "Add an element", f.add)
	offer(long, "enter", "edit text", "Edit the text", f.openText)
	offer(r.isAddLine || long, "ctrl+s", "save", "Show the diff, then save", f.save)
	offer(!r.isAddLine && !long, "enter ctrl+s", "save", "Show the diff, then save", f.save)
	offer(r.takesText() && r.Kind == editing.BoolField, "space", "switch", "Switch between true and false", f.cycle)
	offer(f.completion() != "", "tab", "complete", "Complete the value", func() tea.Cmd { return f.setText(f.completion()) })
	cycles := len(f.choices) > 0 && r.Kind != editing.ListField && r.Kind != editing.BoolField
	offer(cycles, "ctrl+n", "next choice", "Select the next choice", f.cycle)
	shareable, toggleShare := changed && r.canShare(), func() tea.Cmd { return f.share(r.Path, !typed.Shared) }
	offer(shareable && !typed.Shared, "ctrl+t", "for all", "Change the value for all the guests that share it", toggleShare)
	offer(shareable && typed.Shared, "ctrl+t", "only here", "Override the value here", toggleShare)
	offer(changed && r.takesText(), "ctrl+r", "revert", "Revert the change to this field", f.revert)
	offer(r.element != "", "ctrl+x", "remove "+elementName(r.element), "Remove the element", f.remove)
	optional := r.element == "" && r.takesText() && r.Written && !r.Required
	offer(optional, "ctrl+x", "default", "Delete the field, so that its default applies", f.unset)
	if r.takesText() && r.Kind == editing.TextField && !r.Sensitive && !isSetting(r.Path) {
		keys = append(keys, kit.Key("ctrl+o", "", "Edit the text on several lines", f.openText))
	}
	return keys
}

func (f *formScreen) typed(msg tea.Msg) tea.Cmd {
	if f.loading {
		f.queued = append(f.queued, msg)
		return nil
	}
	if f.search != nil {
		f.searchFor(msg)
		return nil
	}
	r := f.current()
	if f.saveWanted || f.openingDiff || !r.takesText() {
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
			return f.setText(text)
		}
		text = strings.Join(strings.FieldsFunc(strings.TrimSpace(text), func(c rune) bool { return c == '\n' }), ", ")
		msg = tea.PasteMsg{Content: text}
	}
	if isLong(f.textOf(r)) && !r.Sensitive {
		return kit.Notify("This text has several lines: enter opens it.")
	}
	// In a list, a separator appends to the value instead of replacing it.
	if f.untouched && text != "" && (r.Kind != editing.ListField || !strings.Contains(listSeparators, text)) {
		f.input.SetValue("")
	}
	f.untouched = false
	if !kit.Type(&f.input, msg) {
		return nil
	}
	return f.record(f.input.Value())
}

// setText replaces the text of the current field.
func (f *formScreen) setText(text string) tea.Cmd {
	f.load(text)
	f.untouched = isLong(text)
	return f.record(text)
}

func (f *formScreen) record(text string) tea.Cmd {
	r := f.current()
	before, _ := f.draft.find(r.Path)
	if assignment, changes := r.assignment(text); changes {
		assignment.Shared = assignment.Shared || (before.Shared && assignment.Operation == editing.Put)
		f.draft.put(assignment)
	} else {
		f.draft.revert(r.Path)
	}
	if isSetting(r.Path) && f.wholeEdit {
		return f.invalidatePreview()
	}
	return f.changed()
}

func (f *formScreen) revert() tea.Cmd {
	delete(f.decided, f.current().Path)
	cmd := f.record(f.current().Text)
	f.focus(f.cursor, 1)
	return cmd
}

func (f *formScreen) unset() tea.Cmd {
	f.draft.put(editing.Assignment{Field: f.current().Path, Operation: editing.Unset})
	f.focus(f.cursor, 1)
	return f.changed()
}

func (f *formScreen) mouse(msg tea.MouseMsg) {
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

// step moves to the next selectable row in a direction, and stops at the ends.
func (f *formScreen) step(by int) {
	listed := slices.DeleteFunc(f.listed(), func(at int) bool { return !f.rows[at].selectable() })
	if next := slices.Index(listed, f.cursor) + by; next >= 0 && next < len(listed) {
		f.focus(listed[next], 1)
	}
}

func (f *formScreen) leave() tea.Cmd {
	if !f.Unsaved() {
		return kit.Close(f)
	}
	var typed []string
	for _, assignment := range append(f.draft.clone().shape, f.draft.values...) {
		typed = append(typed, strings.TrimPrefix(assignment.Field, settingPrefix))
	}
	body := kit.Paragraphs("Not saved: " + strings.Join(typed, ", "))
	question := kit.Question{Title: f.title, Body: body, Ask: "Discard these changes?"}
	return kit.Open(kit.Confirm(question, "discard", func() tea.Cmd {
		f.draft = draft{}
		return kit.Close(f)
	}))
}

func isLong(text string) bool { return strings.Contains(text, "\n") }
