package apply

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

// working is the screen that stands while a step with no progress of its own runs.
type working struct {
	title  string
	cancel context.CancelFunc
}

// work runs a step behind that screen, and then what the step returns.
func work(title string, step func(context.Context) tea.Cmd) tea.Cmd {
	ctx, cancel := context.WithCancel(context.Background())
	screen := &working{title: title, cancel: cancel}
	return tea.Sequence(kit.Open(screen), func() tea.Msg {
		defer cancel()
		return tea.Sequence(kit.Close(screen), step(ctx))()
	})
}

func (w *working) Update(tea.Msg) tea.Cmd { return nil }

func (w *working) View(int, int) string { return kit.Title(w.title + "…") }

func (w *working) Keys() []kit.Binding {
	return []kit.Binding{kit.Key("esc", "cancel", "Give up", kit.Do(w.cancel))}
}
