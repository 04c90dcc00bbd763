package kit

import (
	"context"
	"sync"

	tea "charm.land/bubbletea/v2"
)

// Lifetime ends a screen's background work when the screen closes. Embed it, and do all I/O under its Context.
type Lifetime struct {
	once   sync.Once
	ctx    context.Context
	cancel context.CancelFunc
}

// Context is cancelled once the screen has closed, or the console has left its root.
func (l *Lifetime) Context() context.Context {
	l.once.Do(func() { l.ctx, l.cancel = context.WithCancel(context.Background()) })
	return l.ctx
}

// End cancels the screen's work.
func (l *Lifetime) End() {
	l.Context()
	l.cancel()
}

// End tells screens that they have closed.
func End(screens ...Screen) {
	for _, screen := range screens {
		if worker, works := screen.(interface{ End() }); works {
			worker.End()
		}
	}
}

// Waiter is a screen whose work would be lost if it were closed. The frame keeps it open on a tab's key.
type Waiter interface {
	// WaitingFor names the work under way, or is "".
	WaitingFor() string
}

// working is the screen that stands while a step with no progress of its own runs.
type working struct {
	Lifetime
	title string
}

// Work runs a step behind a screen that shows the title and can cancel it, and then runs what the step returns.
func Work(title string, step func(context.Context) tea.Cmd) tea.Cmd {
	screen := &working{title: title}
	return tea.Sequence(Open(screen), func() tea.Msg { return tea.Sequence(Close(screen), step(screen.Context()))() })
}

func (w *working) Update(tea.Msg) tea.Cmd { return nil }

func (w *working) View(int, int) string { return Title(w.title + "…") }

func (w *working) WaitingFor() string { return w.title }

func (w *working) Keys() []Binding { return []Binding{Key("esc", "cancel", "Give up", Do(w.End))} }
