package apply

import (
	tea "charm.land/bubbletea/v2"

	"pvefleet/model/journal"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

func (p *progressScreen) pausing() bool { return p.progress.PauseAsked || p.progress.Batch.Paused }

func (p *progressScreen) rollKeys() []kit.Binding {
	pause := func(on bool) func() tea.Cmd {
		return func() tea.Cmd {
			return p.request(func(apply journal.Apply) error { return p.session.Recovery().PauseRoll(apply, on) })
		}
	}
	switch {
	case p.progress.Stopped():
		return []kit.Binding{kit.Key("R", "resume", "Plan the rest of the roll", p.planAgain(event.Plan{Resume: true}))}
	case !p.progress.Rolling() || !p.running() || p.cancelling():
		return nil
	case p.pausing():
		return []kit.Binding{kit.Key("P", "continue", "Continue the roll", pause(false)).Writing()}
	}
	return []kit.Binding{kit.Key("P", "pause", "Pause the roll before its next batch", pause(true)).Writing()}
}

// pauseStatus describes the pause, or returns "".
func (p *progressScreen) pauseStatus() string {
	switch {
	case !p.running() || p.cancelling() || !p.pausing():
		return ""
	case p.progress.Batch.Paused:
		return "Nothing is changed until you press P. No other apply can start meanwhile."
	}
	return "The roll pauses before its next batch."
}
