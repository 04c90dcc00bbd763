package apply

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/journal"
	"pvefleet/model/workflow/applying"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
	"pvefleet/ui/session"
)

// pollInterval is how often to check for an apply that another console started.
const pollInterval = 2 * time.Second

type (
	pollTick struct{}
	// applyFound is a running apply. With show, its screen is opened.
	applyFound struct {
		apply journal.Apply
		show  bool
	}
	progressed struct {
		progress applying.Progress
		// next waits for the progress after this one.
		next tea.Cmd
	}
)

// Watch follows the root's running apply while the console is open, even if the
// progress screen is closed. It sends event.Applying when an apply starts and ends.
type Watch struct {
	kit.Lifetime
	session *session.Session
	// latest is the progress of the current or the last apply.
	latest  applying.Progress
	running bool
}

// NewWatch returns a watch. Pass it every message.
func NewWatch(s *session.Session) *Watch { return &Watch{session: s} }

func findRunningApply(s *session.Session, show bool) tea.Cmd {
	return func() tea.Msg {
		if apply, running := s.History().Running(); running {
			return applyFound{apply: apply, show: show}
		}
		return nil
	}
}

// Update handles the console's messages.
func (w *Watch) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case event.Started, pollTick:
		nextPoll := tea.Tick(pollInterval, func(time.Time) tea.Msg { return pollTick{} })
		return tea.Batch(findRunningApply(w.session, msg == event.Started{}), nextPoll)
	case applyFound:
		return w.follow(msg)
	case progressed:
		if msg.progress.Apply.ID != w.latest.Apply.ID {
			return msg.next
		}
		was := begun(w.latest)
		w.latest = msg.progress
		if now := begun(w.latest); w.latest.Result == journal.Running && len(now) != len(was) {
			return tea.Sequence(kit.Send(event.Changing{Addresses: now}), msg.next)
		}
		if !w.running || w.latest.Result == journal.Running {
			return msg.next
		}
		w.running = false
		return tea.Batch(kit.Send(event.Applying{}), kit.Send(event.StateChanged{}), w.announceResult(), msg.next)
	}
	return nil
}

func begun(progress applying.Progress) map[string]bool {
	addresses := map[string]bool{}
	for i := range progress.Steps {
		if step := &progress.Steps[i]; step.Guest && step.State != applying.Pending {
			addresses[step.Address] = true
		}
	}
	return addresses
}

func (w *Watch) announceResult() tea.Cmd {
	if w.latest.Apply.BackupOnly() {
		return kit.Notify("The backup has ended: %s.", w.latest.Tally())
	}
	if w.latest.Result == journal.Applied {
		return nil
	}
	if surprises := w.latest.Surprises; len(surprises) > 0 {
		return kit.Notify("The apply was cancelled: %s. See the Activity tab for details.", report.SurpriseSummary(surprises))
	}
	ended := "was " + string(w.latest.Result)
	if w.latest.Result == journal.Failed {
		ended = "failed"
	}
	return kit.Notify("The apply %s (%s). See the Activity tab for details.", ended, w.latest.Tally())
}

func (w *Watch) follow(msg applyFound) tea.Cmd {
	var announce, show, next tea.Cmd
	if msg.apply.ID != w.latest.Apply.ID {
		w.latest, w.running = applying.Progress{Apply: msg.apply, Outcome: journal.Outcome{Result: journal.Running}}, true
		announce = kit.Send(event.Applying{Running: true, BackupOnly: msg.apply.BackupOnly()})
		next = stream(w.Context(), w.session.Follower(), msg.apply)
	}
	if msg.show {
		show = w.Open(msg.apply)
	}
	return tea.Sequence(announce, show, next)
}

// stream follows an apply in the background.
func stream(ctx context.Context, follower applying.Follower, apply journal.Apply) tea.Cmd {
	updates := kit.NewLatest[applying.Progress]()
	var next tea.Cmd
	next = func() tea.Msg {
		if progress, open := <-updates; open {
			return progressed{progress: progress, next: next}
		}
		return nil
	}
	return func() tea.Msg {
		go func() {
			defer close(updates)
			if _, err := follower.Follow(ctx, apply, updates.Put); err != nil && ctx.Err() == nil {
				updates.Put(applying.Unreadable(apply, err))
			}
		}()
		return next()
	}
}

// Open shows an apply, running or past.
func (w *Watch) Open(apply journal.Apply) tea.Cmd {
	s := w.session
	if apply.ID == w.latest.Apply.ID {
		return kit.Open(newProgressScreen(w, w.latest))
	}
	return kit.Work("Reading the apply", func(ctx context.Context) tea.Cmd {
		if apply.Outcome().Result == journal.Running {
			return kit.Send(applyFound{apply: apply, show: true})
		}
		follower := s.Follower()
		follower.AddressWait = 0
		progress, err := follower.Follow(ctx, apply, func(applying.Progress) {})
		if err != nil {
			return kit.Fail(err)
		}
		return kit.Open(newProgressScreen(w, progress))
	})
}
