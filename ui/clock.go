package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

const (
	restAfter = 5 * time.Second
	// freshFor is a resting refresh and some slack. While the clock rests, the header gives it as the bound of the data's age.
	freshFor = 15 * time.Second
)

// clock redraws the ages on screen each second. A console that is only left
// open on fresh data has no use for that, and it is most of what idling costs.
type clock struct {
	resting bool
	// keyAt is the time of the last key, or else of the first tick.
	keyAt time.Time
	// serial tells the awaited tick from one that was set before the rest ended.
	serial int
}

type clockTicked struct{ serial int }

func (c *clock) tick() tea.Cmd {
	c.resting = false
	c.serial++
	awaited := clockTicked{c.serial}
	return tea.Every(time.Second, func(time.Time) tea.Msg { return awaited })
}

func (f *frame) mayRest() bool {
	live, now := f.fleet.Live, f.now()
	return now.Sub(f.clock.keyAt) >= restAfter && now.Sub(live.Snapshot.At) < freshFor && live.Err == nil && !f.applying &&
		len(f.stack) == 0 && slices.Contains([]kit.Tab{kit.FleetTab, kit.NodesTab, kit.TagsTab}, f.tabs[f.current].name)
}

// keepTime sets the next tick once a message has been handled.
func (f *frame) keepTime(msg tea.Msg) tea.Cmd {
	c := &f.clock
	tick, ticked := msg.(clockTicked)
	if _, pressed := msg.(tea.KeyPressMsg); pressed || ticked && c.keyAt.IsZero() {
		c.keyAt = f.now()
	}
	switch awaited := ticked && tick.serial == c.serial; {
	case awaited && f.mayRest():
		c.resting = true
		return tea.Tick(f.fleet.Live.Snapshot.At.Add(freshFor).Sub(f.now()), func(time.Time) tea.Msg { return tick })
	case awaited || c.resting && !f.mayRest():
		return c.tick()
	}
	return nil
}
