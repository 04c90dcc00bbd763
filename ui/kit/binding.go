package kit

import (
	"cmp"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
)

// Binding describes one key or action. Dispatch, the footer, the help and the docs are all built from bindings.
type Binding struct {
	// Keys are written as tea.KeyPressMsg.String returns them. The first is the one shown.
	// A binding with none is run from the palette.
	Keys []string
	// Title names the action in the palette, such as "Reboot". Without it the palette shows Help.
	Title string
	// Note is shown beside the title in the palette, such as "newest is 7h old".
	Note string
	// Hint is the word or two for the footer. Without it the key is in the help only.
	Hint string
	// Spare shows the hint in the footer only if there is room after all other hints.
	Spare bool
	// Unlisted keeps the binding out of the palette, as for a key that only moves the cursor.
	Unlisted bool
	Help     string
	Run      func() tea.Cmd
	// Disabled is the reason why the binding is off, or "".
	Disabled string
	// Writes marks a key that edits files or applies, which --read-only turns off.
	Writes bool
	// IgnoresMarks is set for a Fleet action that does not depend on the marked guests.
	IgnoresMarks bool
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

// Unless disables the binding if the condition is true. The first reason is kept.
func (b Binding) Unless(condition bool, reason string) Binding {
	if condition && b.Disabled == "" {
		b.Disabled = reason
	}
	return b
}

// Titled names the binding in the palette. A title ends in "…" if the action opens a prompt or a form first.
func (b Binding) Titled(title string) Binding {
	b.Title = title
	return b
}

// Noted puts a note beside the title in the palette.
func (b Binding) Noted(note string) Binding {
	b.Note = note
	return b
}

// IfRoom sets a hint that the footer shows only if there is room.
func (b Binding) IfRoom(hint string) Binding {
	b.Hint, b.Spare = hint, true
	return b
}

// Unlist keeps the binding out of the palette.
func (b Binding) Unlist() Binding {
	b.Unlisted = true
	return b
}

// Name returns the binding's name in the palette.
func (b Binding) Name() string { return cmp.Or(b.Title, b.Help) }

// IgnoringMarks sets IgnoresMarks.
func (b Binding) IgnoringMarks() Binding {
	b.IgnoresMarks = true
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

// Invoke runs the binding, or shows why it is off.
func (b Binding) Invoke() tea.Cmd {
	if b.Disabled != "" {
		return Notify("%s", b.Disabled)
	}
	return b.Run()
}

// Dispatch runs the first binding of a key, and reports whether there was one.
func Dispatch(bindings []Binding, key tea.KeyPressMsg) (tea.Cmd, bool) {
	for _, binding := range bindings {
		if !slices.Contains(binding.Keys, key.String()) {
			continue
		}
		return binding.Invoke(), true
	}
	return nil, false
}

// Footer draws the hints of the enabled bindings, leaving out those that do
// not fit. The pinned ones are at the right edge, and always fit.
func Footer(bindings, pinned []Binding, width int) string {
	right := hints(pinned, width)
	return Fit(strings.TrimPrefix(hints(bindings, width-Width(right)), " "), width-Width(right)-1) + right + " "
}

// hints fits the spare hints in last, and keeps the order of the bindings.
func hints(bindings []Binding, room int) string {
	shown := make([]string, len(bindings))
	for _, spare := range []bool{false, true} {
		for i, binding := range bindings {
			if binding.Spare != spare || binding.Hint == "" || binding.Disabled != "" || len(binding.Keys) == 0 {
				continue
			}
			label := binding.Label()
			if need := Width(label) + Width(binding.Hint) + 3; need <= room {
				room -= need
				shown[i] = "  " + Accent.Of(label) + " " + binding.Hint
			}
		}
	}
	return strings.Join(shown, "")
}
