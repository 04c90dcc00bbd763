package form

import (
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

// textScreen edits a value of several lines, such as a cloud config.
type textScreen struct {
	form *formScreen
	row  row
	area textarea.Model
	// original is the text after the area turned its tabs into spaces. Comparing with it avoids rewriting an untouched text.
	original string
}

func (f *formScreen) openText() tea.Cmd {
	area := kit.NewTextArea(f.textOf(f.current()))
	return kit.Open(&textScreen{form: f, row: f.current(), area: area, original: area.Value()})
}

// Typing implements kit.Typist.
func (t *textScreen) Typing() bool { return true }

// Unsaved implements kit.Draft.
func (t *textScreen) Unsaved() bool { return t.area.Value() != t.original }

func (t *textScreen) Update(msg tea.Msg) tea.Cmd {
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		t.area, _ = t.area.Update(msg)
	}
	return nil
}

func (t *textScreen) View(width, height int) string {
	t.area.SetWidth(width)
	t.area.SetHeight(max(height-1, 1))
	return kit.Title(t.form.title+": "+t.row.Path) + "\n" + t.area.View()
}

func (t *textScreen) Keys() []kit.Binding {
	return []kit.Binding{kit.Key("esc ctrl+s", "back to the form", "Keep the text, and go back to the form", t.finish)}
}

func (t *textScreen) finish() tea.Cmd {
	if !t.Unsaved() {
		return kit.Close(t)
	}
	t.original = t.area.Value()
	t.form.focusPath(t.row.Path)
	return tea.Batch(kit.Close(t), t.form.setText(t.original))
}
