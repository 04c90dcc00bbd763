package ui

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/git"
	"pvefleet/ui/kit"
)

func (f *frame) press(key tea.KeyPressMsg) tea.Cmd {
	f.notice = ""
	if f.width > 0 && f.tooSmall() {
		// The screen is hidden, so no key may confirm anything.
		if key.String() == "ctrl+c" {
			return tea.Quit
		}
		return nil
	}
	if f.palette != nil {
		cmd, bound := kit.Dispatch(f.paletteKeys(), key)
		if !bound {
			f.palette.update(key)
		}
		return cmd
	}
	if cmd, bound := kit.Dispatch(append(f.screenKeys(), f.frameKeys()...), key); bound {
		return cmd
	}
	return f.top().Update(key)
}

func (f *frame) screenKeys() []kit.Binding {
	keys := slices.Clone(f.top().Keys())
	for i, key := range keys {
		keys[i] = key.Unless(key.Writes && f.session.ReadOnly, "The console was opened with --read-only.")
	}
	return keys
}

// frameKeys are active unless the screen binds the same key.
func (f *frame) frameKeys() []kit.Binding {
	var keys []kit.Binding
	if len(f.stack) > 0 {
		keys = append(keys, kit.Key("esc", "back", "Go back", kit.Do(func() { f.close(f.top()) })).Unlist())
	}
	if kit.IsTyping(f.top()) {
		return append(keys, kit.Key("f1", "", "Show the keys", f.showHelp).IfRoom("help"), kit.Key("ctrl+c", "", "Quit", f.quit))
	}
	for i, tab := range f.tabs {
		keys = append(keys, kit.Key(strconv.Itoa(i+1), "", "Go to "+string(tab.name), func() tea.Cmd { return f.switchTo(i) }))
	}
	if len(f.stack) == 0 {
		step := func(by int) func() tea.Cmd {
			return func() tea.Cmd { return f.switchTo((f.current + by + len(f.tabs)) % len(f.tabs)) }
		}
		keys = append(keys,
			kit.Key("right l tab", "", "Go to the next tab", step(1)).Unlist(),
			kit.Key("left h shift+tab", "", "Go to the previous tab", step(-1)).Unlist(),
			kit.Key("ctrl+r", "", "Reload the files, the state and the cluster", f.refresh).Titled("Refresh").IfRoom("refresh"),
			kit.Key("!", "", "Show what could not be read, and why", func() tea.Cmd { return f.open(f.problemsScreen()) }).
				Titled("Show what could not be read").Unless(len(f.problemsInView()) == 0, "Nothing has failed."),
		)
		keys = slices.Concat(keys, f.rootKeys(), git.Keys(f.session.Checkout(), f.fleet.Root, f.checkout.status))
		if tour := f.options.First; tour != nil {
			keys = append(keys, kit.Action("Show the tour", "Show the welcome screen again", func() tea.Cmd { return f.open(tour) }))
		}
	}
	return append(keys,
		kit.Key(":", "actions", "Search all actions, including those with no key",
			kit.Do(func() { f.palette = newPalette(f.actions) })).Unlist(),
		kit.Key("? f1", "help", "Show the keys", f.showHelp).Titled("Help"),
		kit.Key("q ctrl+c", "", "Quit. A running apply continues.", f.quit).Titled("Quit").IfRoom("quit"),
	)
}

// activeKeys returns the screen's bindings, and the frame's bindings that the screen does not override.
func (f *frame) activeKeys() (screen, own []kit.Binding) {
	screen = f.screenKeys()
	return screen, slices.DeleteFunc(f.frameKeys(), func(own kit.Binding) bool {
		return len(own.Keys) > 0 && slices.ContainsFunc(screen,
			func(key kit.Binding) bool { return slices.Contains(key.Keys, own.Keys[0]) })
	})
}

func (f *frame) footer() string {
	if f.palette != nil {
		return kit.Footer(f.paletteKeys(), nil, f.width)
	}
	screen, own := f.activeKeys()
	var pinned []kit.Binding
	for _, key := range own {
		if key.Spare {
			screen = append(screen, key)
		} else {
			pinned = append(pinned, key)
		}
	}
	return kit.Footer(screen, pinned, f.width)
}

func (f *frame) unsaved() bool {
	return slices.ContainsFunc(f.stack, func(screen kit.Screen) bool {
		draft, isDraft := screen.(kit.Draft)
		return isDraft && draft.Unsaved()
	})
}

func (f *frame) switchTo(tab int) tea.Cmd {
	if tab < 0 {
		return nil
	}
	if f.unsaved() {
		return kit.Notify("Save or discard your changes first.")
	}
	for _, screen := range f.stack {
		if waiter, waits := screen.(kit.Waiter); waits && waiter.WaitingFor() != "" {
			return kit.Notify("%s. Wait for it, or cancel it with esc.", waiter.WaitingFor())
		}
	}
	f.close(f.stack...)
	return f.show(tab)
}

func (f *frame) quit() tea.Cmd {
	if f.top() == f.quitPrompt || !f.unsaved() {
		return tea.Quit
	}
	question := kit.Question{Title: "Your changes are not saved", Ask: "Quit and lose them?"}
	f.quitPrompt = kit.Confirm(question, "quit", func() tea.Cmd { return tea.Quit })
	return f.open(f.quitPrompt)
}
