package kit

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/textarea"
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
)

// NewInput returns a focused one-line text field with no prompt. Its cursor
// does not blink, so an idle console draws nothing.
func NewInput() textinput.Model {
	input := textinput.New()
	input.Prompt = ""
	input.SetStyles(textinput.Styles{})
	// That key would start a clipboard program; the terminal's own paste works.
	input.KeyMap.Paste.SetEnabled(false)
	input.Focus()
	return input
}

// NewTextArea returns a focused field of several lines, with its cursor at the start of the text.
func NewTextArea(text string) textarea.Model {
	area := textarea.New()
	area.Prompt, area.MaxHeight, area.MaxWidth = " ", 0, 0
	area.SetStyles(textarea.Styles{})
	area.KeyMap.Paste.SetEnabled(false)
	area.SetValue(text)
	area.MoveToBegin()
	area.Focus()
	return area
}

// Type passes a key or a paste to a text field, and reports whether its text changed.
func Type(input *textinput.Model, msg tea.Msg) bool {
	switch msg.(type) {
	case tea.KeyPressMsg, tea.PasteMsg:
		before := input.Value()
		*input, _ = input.Update(msg)
		return input.Value() != before
	default:
		return false
	}
}

// Matches reports whether each word of a query is in one of the texts, ignoring case.
func Matches(query string, texts ...string) bool {
	text := strings.ToLower(strings.Join(texts, " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

// Filter is the line that narrows a list as the user types.
type Filter struct {
	// Changed is called whenever the query changes.
	Changed func()
	// Placeholder shows examples of what can be typed.
	Placeholder string

	input  textinput.Model
	typing bool
}

// NewFilter returns an empty filter.
func NewFilter(placeholder string, changed func()) *Filter {
	return &Filter{Changed: changed, Placeholder: placeholder, input: NewInput()}
}

// Query returns the current filter text.
func (f *Filter) Query() string { return f.input.Value() }

// Set replaces the query, and ends the typing.
func (f *Filter) Set(query string) {
	f.input.SetValue(query)
	f.input.CursorEnd()
	f.typing = false
	f.Changed()
}

// Typing reports whether the filter has the keyboard. Only its Keys are active then.
func (f *Filter) Typing() bool { return f.typing }

// Active reports whether the filter has a line to show.
func (f *Filter) Active() bool { return f.typing || f.Query() != "" }

// Keys returns the bindings that start, keep and clear the filter.
func (f *Filter) Keys() []Binding {
	var keys []Binding
	if f.typing {
		keys = append(keys, Key("enter", "keep", "Keep the filter", Do(func() { f.typing = false })))
	} else {
		keys = append(keys, Key("/", "filter", "Filter the list", Do(func() { f.typing = true })).Titled("Filter"))
	}
	if f.Active() {
		keys = append(keys, Key("esc", "clear", "Clear the filter", Do(func() { f.Set("") })))
	}
	return keys
}

// Update handles keys and pastes while the user is typing.
func (f *Filter) Update(msg tea.Msg) {
	if f.typing && Type(&f.input, msg) {
		f.Changed()
	}
}

// View draws the filter's line.
func (f *Filter) View() string {
	line := " " + Accent.Of("/") + " "
	switch {
	case !f.typing:
		return line + f.Query()
	case f.Query() == "":
		return line + f.input.View() + Dim.Of(f.Placeholder)
	default:
		return line + f.input.View()
	}
}
