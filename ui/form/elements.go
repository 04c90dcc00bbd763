package form

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
)

// add adds an element to a list, or a member to a map.
func (f *formScreen) add() tea.Cmd {
	r := f.current()
	if r.Kind == editing.ObjectListField {
		return f.reshape(f.draft.shaped(editing.Assignment{Field: r.Path, Operation: editing.Append}))
	}
	prompt := kit.NewPrompt(kit.Question{Title: "Add to " + r.Path, Ask: "Type NAME or NAME=VALUE:"}, "", func(answer string) tea.Cmd {
		name, text, _ := strings.Cut(answer, "=")
		return f.addMember(r.Path+"."+strings.TrimSpace(name), strings.TrimSpace(text))
	})
	prompt.Check = func(answer string) string {
		if name, _, _ := strings.Cut(answer, "="); strings.TrimSpace(name) == "" {
			return "It needs a name."
		}
		return ""
	}
	if r.Sensitive {
		prompt.Masked()
	}
	return kit.Open(prompt)
}

// addMember adds a map member. With no value it is an empty string or, if the map contains objects, an empty object.
func (f *formScreen) addMember(path, text string) tea.Cmd {
	member := editing.Assignment{Field: path, Text: text}
	if text != "" {
		return f.reshape(f.draft.shaped(member))
	}
	fields, editor, plain := f.fields, f.editor, f.draft.shaped(member)
	return f.await(func() func() tea.Cmd {
		form, _ := fields(editor, plain)
		if !slices.ContainsFunc(form.Fields, func(field editing.FormField) bool { return field.Path == path }) {
			member.Text = "{}"
		}
		return func() tea.Cmd { return f.reshape(f.draft.shaped(member)) }
	})
}

func (f *formScreen) remove() tea.Cmd {
	r := f.current()
	next := f.draft.clone()
	next.remove(r.element, r.elementInList)
	return f.reshape(next)
}

// reshape reads the lines again for a draft with more or fewer elements.
func (f *formScreen) reshape(next draft) tea.Cmd {
	fields, editor := f.fields, f.editor
	return f.await(func() func() tea.Cmd {
		form, err := fields(editor, next)
		if err != nil {
			return func() tea.Cmd { return kit.Fail(err) }
		}
		return func() tea.Cmd { return f.showReshaped(next, form) }
	})
}

// showReshaped shows the new lines, with the cursor on the first new value.
func (f *formScreen) showReshaped(next draft, form editing.Form) tea.Cmd {
	old := f.rows
	f.draft, f.untouched = next, true
	f.setForm(form)
	isNew := func(r row) bool { return r.takesText() && !slices.ContainsFunc(old, r.sameAs) }
	if at := slices.IndexFunc(f.rows, isNew); at >= 0 && len(f.rows) > len(old) {
		f.focus(at, 1)
	}
	return f.invalidatePreview()
}

// elementName returns the last two parts of a path, such as disks.1.
func elementName(path string) string {
	parts := strings.Split(path, ".")
	return strings.Join(parts[max(len(parts)-2, 0):], ".")
}
