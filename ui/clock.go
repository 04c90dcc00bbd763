package ui

import (
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

const (
	idleAfter = 5 * time.Second
	// freshFor is the idle refresh interval plus some slack. While idle, the header shows it as the data's maximum age.
	freshFor = 15 * time.Second
)

// clock redraws the ages on screen each second. It stops while the console is idle
// and the data is fresh, because those redraws are most of the idle CPU use.
type clock struct {
	idle bool
	// keyAt is the time of the last key, or else of the first tick.
	keyAt time.Time
	// serial identifies the current tick, so that one scheduled while idle is ignored.
	serial int
}

type clockTicked struct{ serial int }

func (c *clock) tick() tea.Cmd {
	c.idle = false
	c.serial++
	awaited := clockTicked{c.serial}
	return tea.Every(time.Second, func(time.Time) tea.Msg { return awaited })
}

func (f *frame) canIdle() bool {
	live, now := f.fleet.Live, f.now()
	return now.Sub(f.clock.keyAt) >= idleAfter && now.Sub(live.Snapshot.At) < freshFor && live.Err == nil && !f.applying &&
		len(f.stack) == 0 && slices.Contains([]kit.Tab{kit.FleetTab, kit.NodesTab, kit.TagsTab}, f.tabs[f.current].name)
}

// scheduleTick sets the next tick once a message has been handled.
func (f *frame) scheduleTick(msg tea.Msg) tea.Cmd {
	c := &f.clock
	tick, ticked := msg.(clockTicked)
	if _, pressed := msg.(tea.KeyPressMsg); pressed || ticked && c.keyAt.IsZero() {
		c.keyAt = f.now()
	}
	switch awaited := ticked && tick.serial == c.serial; {
	case awaited && f.canIdle():
		c.idle = true
		return tea.Tick(f.fleet.Live.Snapshot.At.Add(freshFor).Sub(f.now()), func(time.Time) tea.Msg { return tick })
	case awaited || c.idle && !f.canIdle():
		return c.tick()
	}
	return nil
}
