package ui

import (
	"testing"

	tea "charm.land/bubbletea/v2"

	"pvefleet/ui/kit"
)

// worker is a screen with background work.
type worker struct {
	kit.Lifetime
	waitingFor string
}

func (*worker) Update(tea.Msg) tea.Cmd { return nil }
func (*worker) View(int, int) string   { return "working" }
func (*worker) Keys() []kit.Binding    { return nil }
func (w *worker) WaitingFor() string   { return w.waitingFor }

func TestAScreensWorkEndsWithTheScreen(t *testing.T) {
	for way, leave := range map[string]func(*console, kit.Screen){
		"esc":          func(c *console, _ kit.Screen) { c.press("esc") },
		"a tab's key":  func(c *console, _ kit.Screen) { c.press("3") },
		"closing":      func(c *console, screen kit.Screen) { c.send(kit.CloseMsg{Screen: screen}) },
		"another root": func(c *console, _ kit.Screen) { c.frame.end() },
	} {
		screen := &worker{}
		c := openFleet(t, 0).send(kit.OpenMsg{Screen: screen})
		if screen.Context().Err() != nil {
			t.Fatal("the work has ended while its screen is open")
		}
		if leave(c, screen); screen.Context().Err() == nil {
			t.Errorf("the work goes on after %s", way)
		}
	}
}

func TestLeavingTheRootEndsTheTabsWork(t *testing.T) {
	c, screen := openFleet(t, 0), &worker{}
	c.frame.tabs[3].screen = screen
	if c.press("4 1"); screen.Context().Err() != nil {
		t.Error("a tab's work ends when another tab is shown")
	}
	if c.frame.end(); screen.Context().Err() == nil {
		t.Error("a tab's work outlives its root")
	}
}

func TestATabsKeyDropsNoWaitingWork(t *testing.T) {
	screen := &worker{waitingFor: "site.yml is waiting for its hosts"}
	openFleet(t, 0).send(kit.OpenMsg{Screen: screen}).press("2").expect("working", "site.yml is waiting for its hosts. Wait for it")
	if screen.Context().Err() != nil {
		t.Error("the work was cancelled")
	}
}
