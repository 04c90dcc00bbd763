package form

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/workflow/editing"
	"pvefleet/ui/kit"
)

// add gives a list one more element, or a map one more member.
func (f *sheet) add() tea.Cmd {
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

// addMember starts a member that is given no value as an empty text or, where that gives no line, as an empty object.
func (f *sheet) addMember(path, text string) tea.Cmd {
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

func (f *sheet) remove() tea.Cmd {
	r := f.current()
	next := f.draft.clone()
	next.remove(r.element, r.elementInList)
	return f.reshape(next)
}

// reshape reads the lines again for a draft with more or fewer elements.
func (f *sheet) reshape(next draft) tea.Cmd {
	fields, editor := f.fields, f.editor
	return f.await(func() func() tea.Cmd {
		form, err := fields(editor, next)
		if err != nil {
			return func() tea.Cmd { return kit.Fail(err) }
		}
		return func() tea.Cmd { return f.takeShape(next, form) }
	})
}

// takeShape shows the new lines, with the cursor on the first new value.
func (f *sheet) takeShape(next draft, form editing.Form) tea.Cmd {
	old := f.rows
	f.draft, f.fresh = next, true
	f.setForm(form)
	if at := slices.IndexFunc(f.rows, func(r row) bool { return r.takesText() && !slices.ContainsFunc(old, r.sameAs) }); at >= 0 && len(f.rows) > len(old) {
		f.focus(at, 1)
	}
	return f.rebased()
}

// elementName gives the last two parts of a path, as in disks.1.
func elementName(path string) string {
	parts := strings.Split(path, ".")
	return strings.Join(parts[max(len(parts)-2, 0):], ".")
}
