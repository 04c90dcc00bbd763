package ui

import (
	"context"
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/image"
	"pvefleet/model/workflow/overview"
	"pvefleet/model/workflow/watching"
	"pvefleet/ui/event"
	"pvefleet/ui/session"
)

// joinDelay batches a burst of address responses into one redraw.
const joinDelay = 40 * time.Millisecond

// feed reads the files, the state and the cluster in the background, and
// publishes their join as event.Fleet.
type feed struct {
	ctx     context.Context
	session *session.Session
	watcher *fileWatcher
	monitor *watching.Monitor

	fleet event.Fleet
	// written caches the part of the join that depends only on the root and the state.
	written                   *model.Views
	readRoot, readState, join task
	// stateIsDue defers the state read until the root is read, because the root configures the backend.
	stateIsDue bool
	siblings   siblingFeed
	// changing is kept after an apply, until the state has been read again.
	changing map[string]bool
	applying bool
}

// task runs one command at a time. If it is started while running, it runs once more afterwards.
type task struct {
	cmd            func() tea.Cmd
	running, again bool
}

func (t *task) start() tea.Cmd {
	if t.running {
		t.again = true
		return nil
	}
	t.running = true
	return t.cmd()
}

func (t *task) finish() tea.Cmd {
	again := t.again
	t.running, t.again = false, false
	if again {
		return t.start()
	}
	return nil
}

type (
	rootRead struct {
		root *config.Root
		err  error
	}
	stateRead struct {
		state *model.State
		err   error
	}
	connected struct {
		monitor *watching.Monitor
		err     error
	}
	liveRead struct{ view watching.View }
	joined   struct {
		fleet   event.Fleet
		written *model.Views
	}
)

func newFeed(ctx context.Context, s *session.Session) *feed {
	f := &feed{ctx: ctx, session: s, watcher: watchFiles(ctx, s.Dir)}
	f.readRoot.cmd = func() tea.Cmd {
		return func() tea.Msg {
			root, err := s.LoadRoot()
			return rootRead{root, err}
		}
	}
	f.readState.cmd = func() tea.Cmd {
		return func() tea.Msg {
			state, err := s.State(ctx)
			return stateRead{state, err}
		}
	}
	f.join.cmd = f.joinViews
	return f
}

func (f *feed) start() tea.Cmd {
	return tea.Batch(f.readRoot.start(), f.watcher.next)
}

func (f *feed) refresh() tea.Cmd {
	if f.monitor != nil {
		f.monitor.Refresh()
	}
	f.stateIsDue, f.siblings.asked = true, false
	return f.readRoot.start()
}

func (f *feed) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case event.FilesChanged:
		return f.readRoot.start()
	case event.StateChanged:
		return f.refresh()
	case event.Applying:
		if f.applying = msg.Running; f.monitor != nil {
			f.monitor.SetApplying(msg.Running)
		}
	case event.Changing:
		f.changing = msg.Addresses
		return f.join.start()
	case filesTouched:
		f.stateIsDue = f.stateIsDue || msg.state
		return tea.Batch(f.watcher.next, f.readRoot.start())
	case rootRead:
		return f.onRootRead(msg)
	case stateRead:
		return f.onStateRead(msg)
	case connected:
		return f.onConnected(msg)
	case liveRead:
		limitGarbage(f.fleet.Live, msg.view)
		f.fleet.Live = msg.view
		f.session.NoteVersion(msg.view.Version)
		return tea.Batch(f.join.start(), f.nextView)
	case joined:
		if msg.fleet.Root == f.fleet.Root && msg.fleet.State == f.fleet.State {
			f.written = msg.written
		}
		return tea.Batch(tea.Sequence(func() tea.Msg { return msg.fleet }, f.join.finish()), f.readSiblingsIfNeeded(msg.fleet.Members))
	case siblingsRead:
		return f.onSiblingsRead(msg)
	}
	return nil
}

func (f *feed) onRootRead(msg rootRead) tea.Cmd {
	f.fleet.Root, f.fleet.RootErr, f.written = msg.root, msg.err, nil
	cmds := []tea.Cmd{f.readRoot.finish(), f.join.start()}
	if msg.root != nil {
		f.watcher.add(msg.root.Files())
	}
	if f.stateIsDue && !f.readRoot.running || f.fleet.State == nil && !f.readState.running && !errors.Is(msg.err, config.ErrNoRoot) {
		f.stateIsDue = f.stateIsDue && f.readRoot.running
		cmds = append(cmds, f.readState.start())
	}
	// The user may have fixed the provider block, so try to connect again.
	if f.monitor == nil {
		cmds = append(cmds, func() tea.Msg {
			monitor, err := f.session.Monitor()
			return connected{monitor, err}
		})
	}
	return tea.Batch(cmds...)
}

func (f *feed) onStateRead(msg stateRead) tea.Cmd {
	if !f.applying {
		f.changing = nil
	}
	if f.fleet.StateErr = msg.err; msg.err == nil {
		f.fleet.State, f.written = msg.state, nil
		f.track()
	}
	return tea.Batch(f.readState.finish(), f.join.start())
}

func (f *feed) onConnected(msg connected) tea.Cmd {
	if f.monitor != nil {
		return nil
	}
	if f.fleet.Live.Err = msg.err; msg.err != nil {
		return f.join.start()
	}
	f.monitor, f.fleet.Prioritize = msg.monitor, msg.monitor.Prioritize
	f.track()
	return tea.Batch(f.join.start(), f.nextView, func() tea.Msg {
		msg.monitor.Run(f.ctx)
		return nil
	})
}

func (f *feed) track() {
	if f.monitor == nil || f.fleet.State == nil {
		return
	}
	var vmids []int
	for _, guest := range f.fleet.State.Guests {
		vmids = append(vmids, guest.VMID)
	}
	f.monitor.Track(vmids)
}

func (f *feed) nextView() tea.Msg {
	time.Sleep(joinDelay)
	if view, open := <-f.monitor.Updates(); open {
		return liveRead{view}
	}
	return nil
}

func (f *feed) joinViews() tea.Cmd {
	fleet, written, siblings, changing := f.fleet, f.written, f.siblings.known, f.changing
	return func() tea.Msg {
		if written == nil {
			written = new(overview.Written(fleet.Root, fleet.State))
		}
		views := *written
		views.Changing = changing
		if live := fleet.Live; !live.Snapshot.At.IsZero() {
			views.Snapshot, views.Configs, views.Permissions = &live.Snapshot, live.Configs, live.Permissions
		}
		fleet.Members = siblings.Attribute(model.Join(views))
		fleet.Images = image.Of(fleet.Root, fleet.State, fleet.Members, views.Configs)
		return joined{fleet, written}
	}
}
