package kit

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// Binding is the one record of a key, from which dispatch, footer, help and docs follow.
type Binding struct {
	// Keys are spelled as tea.KeyPressMsg.String spells them. The first is the one shown.
	// A binding with none is run from the palette.
	Keys []string
	// Title names the action in the palette, such as "Reboot". Without it the palette shows Help.
	Title string
	// Note stands beside the title in the palette, such as "newest is 7h old".
	Note string
	// Hint is the word or two for the footer. Without it the key is in the help only.
	Hint string
	Help string
	Run  func() tea.Cmd
	// Disabled says why the key does nothing now.
	Disabled string
	// Writes marks a key that edits files or applies, which --read-only turns off.
	Writes bool
}

// Key starts a binding. Several keys are separated by spaces: "down j".
func Key(keys, hint, help string, run func() tea.Cmd) Binding {
	return Binding{Keys: strings.Fields(keys), Hint: hint, Help: help, Run: run}
}

// Action starts a binding that has no key, and is run from the palette.
func Action(title, help string, run func() tea.Cmd) Binding {
	return Binding{Title: title, Help: help, Run: run}
}

// Do adapts an action that needs no command.
func Do(action func()) func() tea.Cmd {
	return func() tea.Cmd {
		action()
		return nil
	}
}

// Unless disables the binding when the condition holds. The first reason stands.
func (b Binding) Unless(condition bool, reason string) Binding {
	if condition && b.Disabled == "" {
		b.Disabled = reason
	}
	return b
}

// Writing marks the binding as one that edits files or applies.
func (b Binding) Writing() Binding {
	b.Writes = true
	return b
}

var keySymbols = strings.NewReplacer("pgdown", "pgdn", "pgup", "pgup", "up", "↑", "down", "↓", "left", "←", "right", "→")

// Label returns the first key as the footer shows it.
func (b Binding) Label() string {
	if len(b.Keys) == 0 {
		return ""
	}
	return keySymbols.Replace(b.Keys[0])
}

// Labels returns all the keys as the help shows them.
func (b Binding) Labels() string { return keySymbols.Replace(strings.Join(b.Keys, " ")) }

// Dispatch runs the first binding of a key, and reports whether there was one.
func Dispatch(bindings []Binding, key tea.KeyPressMsg) (tea.Cmd, bool) {
	for _, binding := range bindings {
		if !slices.Contains(binding.Keys, key.String()) {
			continue
		}
		if binding.Disabled != "" {
			return Notify("%s", binding.Disabled), true
		}
		return binding.Run(), true
	}
	return nil, false
}

// Footer draws the hints of the enabled bindings, leaving out those that do
// not fit. The pinned ones come last and always fit.
func Footer(bindings, pinned []Binding, width int) string {
	room := width - Width(hints(pinned, width))
	return strings.TrimPrefix(hints(bindings, room+1)+hints(pinned, width), " ")
}

func hints(bindings []Binding, room int) string {
	var line strings.Builder
	for _, binding := range bindings {
		if binding.Hint == "" || binding.Disabled != "" {
			continue
		}
		hint := "  " + Accent.Of(binding.Label()) + " " + binding.Hint
		if Width(hint) <= room {
			room -= Width(hint)
			line.WriteString(hint)
		}
	}
	return line.String()
}
