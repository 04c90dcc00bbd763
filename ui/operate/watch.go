package operate

import (
	"context"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model/journal"
	"pvefleet/model/workflow/operating"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/report"
)

// actionStarted reports an action that this console has started.
type actionStarted struct{ run journal.Apply }

// Watch waits for the end of each action that this console starts, whether or not its screen is open.
// It then reloads the cluster, and reports any failure. Pass it every message.
func Watch(ctx context.Context, msg tea.Msg) tea.Cmd {
	started, isStart := msg.(actionStarted)
	if !isStart {
		return nil
	}
	return func() tea.Msg {
		progress, err := operating.Follow(ctx, started.run, func(operating.Progress) {})
		if err != nil || progress.Err() == nil {
			return event.StateChanged{}
		}
		return tea.BatchMsg{
			kit.Send(event.StateChanged{}),
			kit.Notify("%s: %v. See the Activity tab for details.", report.Capitalize(started.run.Summary), progress.Err()),
		}
	}
}
