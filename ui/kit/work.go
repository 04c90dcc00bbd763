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

// End cancels the work of screens that have closed.
func End(screens ...Screen) {
	for _, screen := range screens {
		if worker, works := screen.(interface{ End() }); works {
			worker.End()
		}
	}
}

// Waiter is a screen whose work would be lost if it were closed. The frame keeps it open on a tab's key.
type Waiter interface {
	// WaitingFor names the work in progress, or returns "".
	WaitingFor() string
}

// working is the screen shown during a step that reports no progress.
type working struct {
	Lifetime
	title string
}

// Work runs a step behind a screen that shows the title and can cancel it, and then runs what the step returns.
func Work(title string, step func(context.Context) tea.Cmd) tea.Cmd {
	screen := &working{title: title}
	return tea.Sequence(Open(screen), func() tea.Msg { return tea.Sequence(Close(screen), step(screen.Context()))() })
}

// Load is Work for a step that only reads. It shows the result or the error, and nothing if the user cancels.
func Load[T any](title string, read func(context.Context) (T, error), show func(T) tea.Cmd) tea.Cmd {
	return LoadOr(Fail, title, read, show)
}

// LoadOr is Load with the caller's own error handling.
func LoadOr[T any](fail func(error) tea.Cmd, title string, read func(context.Context) (T, error), show func(T) tea.Cmd) tea.Cmd {
	return Work(title, func(ctx context.Context) tea.Cmd {
		value, err := read(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return fail(err)
		}
		return show(value)
	})
}

// LoadText reads a text, such as a log, and opens it in a pager.
func LoadText(waiting, title string, read func(context.Context) (string, error)) tea.Cmd {
	return Load(waiting, read, func(text string) tea.Cmd { return Open(TextPager(title, text)) })
}

func (w *working) Update(tea.Msg) tea.Cmd { return nil }

func (w *working) View(int, int) string { return Title(w.title + "…") }

func (w *working) WaitingFor() string { return w.title }

func (w *working) Keys() []Binding { return []Binding{Key("esc", "cancel", "Cancel", Do(w.End))} }

// Latest passes progress to a screen. It keeps only the newest value, so the sender never waits. Close it when the work ends.
type Latest[T any] chan T

// NewLatest returns an empty Latest, for one sender.
func NewLatest[T any]() Latest[T] { return make(Latest[T], 1) }

// Put replaces any value that has not been received.
func (l Latest[T]) Put(value T) {
	select {
	case <-l:
	default:
	}
	l <- value
}
